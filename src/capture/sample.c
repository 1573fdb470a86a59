#include "capture/sample.h"

#include "capture/forecast.h"
#include "control.h"

#define PREFETCH_BYTES 1536 /* mostly all but the outer part of the stack */

/* Another CPU wrote the next record, which starts about here. */
static void prefetch(const uint8_t *start)
{
	for (size_t at = 0; at < PREFETCH_BYTES; at += CACHE_LINE_BYTES)
		__builtin_prefetch(start + at);
}

bool raw_sample_parse(struct cursor record, struct raw_sample *ret)
{
	struct raw_sample sample = {.record = cursor_take(&record, sizeof(*sample.record))};

	prefetch(record.next + record.left);
	if (!sample.record || sample.record->python_frames > MAX_PYTHON_FRAMES ||
	    sample.record->instances > MAX_INSTANCES ||
	    (sample.record->stack_hole && sample.record->stack_bytes < STACK_HOLE_START))
		return false;
	sample.instances =
		cursor_take(&record, sample.record->instances * sizeof(*sample.instances));
	sample.kernel = cursor_take(&record, sample.record->kernel_frames * sizeof(*sample.kernel));
	sample.python = cursor_take(&record, sample.record->python_frames * sizeof(*sample.python));
	sample.findings.left = sample.record->finding_words * sizeof(uint64_t);
	sample.findings.next = cursor_take(&record, sample.findings.left);
	sample.stack = cursor_take(&record, sample.record->stack_bytes);
	if (!sample.instances || !sample.kernel || !sample.python || !sample.findings.next ||
	    !sample.stack)
		return false;
	*ret = sample;
	return true;
}

bool raw_sample_unwind_input(const struct raw_sample *sample, struct unwind_input *input)
{
	const struct registers *r = &sample->record->registers;

	input->stack = sample->stack;
	input->stack_start = r->sp - RED_ZONE;
	input->hole_start = STACK_HOLE_START;
	input->hole_size = sample->record->stack_hole;
	input->stack_size = sample->record->stack_bytes + input->hole_size;
	input->stack_cut = sample->record->flags & SAMPLE_STACK_CUT;
	return registers_to_dwarf(r, input->registers);
}
