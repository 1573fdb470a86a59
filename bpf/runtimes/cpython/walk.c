/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/cpython/parts.h"

/* Notes where on the C stack the frames so far were called from. */
static void mark_entry(const struct cpython_walk *walk, __u64 address)
{
	struct python_thread *thread = walk->thread;
	struct python_frame *last;

	if (!thread->frame_count)
		return;
	last = &thread->frames[at_most(thread->frame_count - 1, MAX_PYTHON_FRAMES - 1)];
	if (!last->entry)
		last->entry = at_most(address - thread->stack_pointer, ENTRY_ELSEWHERE) ?: 1;
}

/* 3.11 has a second chain, on the C stack. Where the two disagree, a call is being set up. */
static bool leave_cframe(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	mark_entry(walk, space->cframe);
	space->cframe = read_word(walk->target, space->cframe + layout->cframe_previous);
	return read_word(walk->target, space->cframe + layout->cframe_frame) == space->frame;
}

static long stop_walk(const struct cpython_walk *walk, enum sample_flag why)
{
	walk->thread->flags = why;
	return LOOP_BREAK;
}

static long frame_step(__u32 index, struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	__u64 address = space->frame;
	const struct object *frame;

	if (!address)
		return stop_walk(walk, 0);
	if (out_of_budget(walk->target))
		return stop_walk(walk, SAMPLE_PYTHON_CUT);
	if (!read_frame(walk, address))
		return LOOP_BREAK;
	frame = window_at(&space->stack, address);
	space->frame = field(frame, layout->frame_previous);

	if (frame_is_entry(layout, frame)) {
		mark_entry(walk, address);
		return LOOP_CONTINUE;
	}
	if (!visit_code(walk, frame_code(layout, frame)))
		return LOOP_BREAK;
	if (code_is_shim(layout, &space->code_object))
		return LOOP_CONTINUE;
	if (thread->frame_count >= MAX_PYTHON_FRAMES)
		return stop_walk(walk, SAMPLE_PYTHON_CUT);

	thread->frames[at_most(thread->frame_count, MAX_PYTHON_FRAMES - 1)] = (struct python_frame){
		space->code_id, frame_instruction(walk->target, layout, frame, &space->code_object),
		0};
	thread->frame_count++;

	if (present(layout->frame_is_entry) && (__u8)field(frame, layout->frame_is_entry) &&
	    !leave_cframe(walk))
		return LOOP_BREAK;
	return LOOP_CONTINUE;
}

void cpython_walk(struct cpython_walk *walk, struct cpython_process_memo *process,
		  struct cpython_thread_memo *memo)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;

	space->process = *process;
	space->code_address = space->file_address = space->file_hash = space->stack.span.size = 0;
	space->code_type = thread->bias + walk->python->code_type;

	find_thread(walk, memo);
	space->leaf = space->frame;
	if (space->frame) {
		thread->flags = SAMPLE_NO_FRAMES;
		repeat(MAX_FRAME_STEPS, frame_step, walk);
	}
	if (thread->flags == SAMPLE_NO_FRAMES)
		thread->frame_count = 0;

	if (thread->state)
		note_gil_and_gc(walk);
	if (thread->state && !space->memo.state)
		thread->flags |= SAMPLE_NEW_THREAD;
	*process = space->process;
}
