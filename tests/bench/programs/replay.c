/*
 * Linked into a copy of brood with --wrap=sampler_drain, this stands between the ring buffer and
 * the intake. It holds back $REPLAY_SAMPLES samples, ends the sampling, and then hands them to the
 * real intake $REPLAY_PASSES times. For each pass it prints the CPU time, as a line of JSON.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/units.h"
#include "kernel/sampler.h"
#include "records.h"

void __real_sampler_drain(struct sampler *sampler, const struct sampler_handlers *handlers);
void __wrap_sampler_drain(struct sampler *sampler, const struct sampler_handlers *handlers);

static const struct sampler_handlers *intake;
static ARRAY(uint8_t) tape; /* each record is aligned, as in the ring buffer */
static ARRAY(size_t) sizes;
static uint64_t periods, passes_made;

static uint64_t setting(const char *name)
{
	uint64_t value;

	if (parse_number(getenv(name) ?: "", 1, UINT32_MAX, &value) < 0) {
		fprintf(stderr, "replay: set %s to a number\n", name);
		exit(2);
	}
	return value;
}

static size_t aligned(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static void hold_samples_back(void *context, struct cursor record)
{
	const struct record_head *head = (const void *)record.next;

	if (head->type != RECORD_SAMPLE) {
		intake->record(context, record);
		return;
	}
	array_reserve(&tape, aligned(record.left));
	memcpy(tape.items + tape.count, record.next, record.left);
	tape.count += aligned(record.left);
	array_push(&sizes, record.left);
	periods += ((const struct sample_record *)head)->periods;
}

static void play_tape(void)
{
	uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	const uint8_t *record = tape.items;

	array_each(size, &sizes) {
		intake->record(intake->context, cursor_of(record, *size));
		record += aligned(*size);
	}
	printf("{\"samples\": %zu, \"bytes\": %zu, \"periods\": %" PRIu64 ", \"ns\": %" PRIu64
	       "}\n",
	       sizes.count, tape.count, periods, clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start);
	fflush(stdout);
}

void __wrap_sampler_drain(struct sampler *sampler, const struct sampler_handlers *handlers)
{
	struct sampler_handlers recorder = *handlers;

	intake = handlers;
	recorder.record = hold_samples_back;
	__real_sampler_drain(sampler, &recorder);
	if (sizes.count < setting("REPLAY_SAMPLES") || passes_made)
		return;

	sampler_set_sampling(sampler, false);
	for (; passes_made < setting("REPLAY_PASSES"); passes_made++)
		play_tape();
}
