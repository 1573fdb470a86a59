/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/send.h"

struct copy {
	const struct target *target;
	struct copy_space *space;
	struct bpf_dynptr *record;
};

static void append(const struct copy *copy, const void *data, __u64 size)
{
	bpf_dynptr_write(copy->record, copy->space->written, (void *)data, size, 0);
	copy->space->written += size;
}

/* By the page, since one that was never touched would fail a longer read as a whole. */
static long append_page(__u32 index, struct copy *copy)
{
	struct copy_space *space = copy->space;
	struct extent *source = &space->source;
	__u64 size =
		at_most(at_most(source->size, BASE_PAGE_SIZE - source->address % BASE_PAGE_SIZE),
			BASE_PAGE_SIZE);

	if (!size)
		return LOOP_BREAK;
	if (!read_memory(copy->target, space->page, size, source->address))
		space->holes = true;
	append(copy, space->page, size);
	source->address += size;
	source->size -= size;
	return LOOP_CONTINUE;
}

static long append_code_page(__u32 index, struct copy *copy)
{
	copy->space->holes |= copy->space->source.size && out_of_budget(copy->target);
	return copy->space->holes ? LOOP_BREAK : append_page(index, copy);
}

static bool begin_record(const struct copy *copy, __u32 size)
{
	copy->space->written = 0;
	copy->space->holes = false;
	return open_record(copy->target, copy->record, size);
}

bool send_code(const struct target *target, struct code_description *code, struct copy_space *space)
{
	struct code_record *head = &code->record;
	struct bpf_dynptr record;
	struct copy copy = {target, space, &record};
	__u32 epoch = control.code_epoch, size = sizeof(*head);

	head->type = RECORD_CODE;
	for (int part = 0; part < CODE_PART_COUNT; part++)
		size += head->size[part] = code->parts[part].size;
	if (!begin_record(&copy, size))
		return false;
	append(&copy, head, sizeof(*head));
	for (int part = 0; part < CODE_PART_COUNT; part++) {
		space->source = code->parts[part];
		repeat(MAX_LINE_TABLE_BYTES / BASE_PAGE_SIZE + 1, append_code_page, &copy);
	}
	if (space->holes) {
		discard_record(&record);
		return false;
	}
	if (!submit_record(target, &record, space->written, BPF_RB_NO_WAKEUP))
		return false;
	note_code_sent(head->id, epoch, code->site);
	return true;
}

bool send_sample(const struct target *target, struct sample_space *space, bool urgent)
{
	struct sample_record *head = &space->record;
	struct bpf_dynptr record;
	struct copy copy = {target, &space->copy, &record};
	__u64 start = sizeof(*head) +
		      at_most(head->instances, MAX_INSTANCES) * sizeof(struct instance_frames);
	__u64 kernel = at_most(head->kernel_frames, MAX_KERNEL_FRAMES) * sizeof(__u64);
	__u64 python =
		at_most(head->python_frames, MAX_PYTHON_FRAMES) * sizeof(struct python_frame);
	__u64 findings =
		at_most(head->finding_words * sizeof(__u64), sizeof(space->python.findings.word));

	if (!begin_record(&copy, start + kernel + python + findings + head->stack_bytes))
		return false;
	append(&copy, head, start);
	append(&copy, space->kernel_frames, kernel);
	append(&copy, space->python.frames, python);
	append(&copy, space->python.findings.word, findings);
	/* The budget leaves room for the stack, so this doesn't ask it. */
	space->copy.source = (struct extent){head->registers.sp - RED_ZONE, head->stack_bytes};
	if (head->stack_hole) {
		space->copy.source.size = STACK_HOLE_START;
		repeat(STACK_HOLE_START / BASE_PAGE_SIZE + 1, append_page, &copy);
		space->copy.source.address += head->stack_hole;
		space->copy.source.size = head->stack_bytes - STACK_HOLE_START;
	}
	repeat(MAX_STACK_BYTES / BASE_PAGE_SIZE + 1, append_page, &copy);
	return submit_record(target, &record, space->copy.written,
			     wake_flags(urgent || head->flags & SAMPLE_NEW_THREAD));
}
