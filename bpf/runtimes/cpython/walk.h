/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Walks one thread's Python frames. */
#pragma once

#include "runtimes/cpython/code.h"
#include "runtimes/cpython/runtime.h"
#include "runtimes/cpython/thread.h"

/* Each frame that is shown can come with two that are not: an entry, and a shim for __init__. */
#define MAX_FRAME_STEPS (3 * MAX_PYTHON_FRAMES + 4)

/* From 3.14 the low bits of a reference say how it is counted. */
#define REFERENCE_TAGS 3ULL

/* Notes where on the C stack the frames so far were called from. */
static __always_inline void mark_entry(struct cpython_space *space, __u64 address)
{
	struct python_frame *last;

	if (!space->frame_count)
		return;
	last = &space->frames[at_most(space->frame_count - 1, MAX_PYTHON_FRAMES - 1)];
	if (!last->entry)
		last->entry = at_most(address - space->stack_pointer, ENTRY_ELSEWHERE) ?: 1;
}

/* 3.11 has a second chain, on the C stack. Where the two disagree, a call is being set up. */
static __always_inline bool leave_cframe(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	mark_entry(space, space->cframe);
	space->cframe = read_word(walk->target, space->cframe + layout->cframe_previous);
	return read_word(walk->target, space->cframe + layout->cframe_frame) == space->frame;
}

static __always_inline __s32 instruction_offset(const struct cpython_walk *walk,
						const struct object *frame)
{
	const struct cpython_layout *layout = &walk->python->layout;
	const struct cpython_space *space = walk->space;
	__u64 instruction = field(frame, layout->frame_instruction);
	__u64 bytecode = space->code_address + layout->code_bytecode;
	__u32 copy = 0;

	if (layout->frame_lasti_unit)
		return (__s32)(instruction * layout->frame_lasti_unit);

	/* Without a GIL, each thread specialises a copy of the bytecode of its own. */
	if (present(layout->frame_tlbc_index))
		copy = field(frame, layout->frame_tlbc_index);
	if (copy)
		bytecode = read_word(walk->target, field(&space->code_object, layout->code_tlbc) +
							   layout->tlbc_entries +
							   copy * sizeof(__u64));
	return (__s32)(instruction - bytecode);
}

/* From 3.13 the interpreter has a frame that checks what __init__ returns. Tracebacks hide it. */
static __always_inline bool is_shim(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	const struct object *code = &walk->space->code_object;

	return !(__u32)field(code, layout->code_first_line) &&
	       field(code, layout->code_name) == field(code, layout->code_file);
}

static __always_inline long stop_walk(struct cpython_space *space, enum sample_flag why)
{
	space->flags = why;
	return LOOP_BREAK;
}

static long frame_step(__u32 index __attribute__((unused)), struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	__u64 address = space->frame;
	const struct object *frame;

	if (!address)
		return stop_walk(space, 0);
	if (out_of_budget(walk->target))
		return stop_walk(space, SAMPLE_PYTHON_CUT);
	if (!read_frame(walk, address))
		return LOOP_BREAK;
	frame = window_at(&space->stack, address);
	space->frame = field(frame, layout->frame_previous);

	if (is_entry_frame(layout, frame)) {
		mark_entry(space, address);
		return LOOP_CONTINUE;
	}
	if (!visit_code(walk, field(frame, layout->frame_code) & ~REFERENCE_TAGS))
		return LOOP_BREAK;
	if (is_shim(walk))
		return LOOP_CONTINUE;
	if (space->frame_count >= MAX_PYTHON_FRAMES)
		return stop_walk(space, SAMPLE_PYTHON_CUT);

	space->frames[at_most(space->frame_count, MAX_PYTHON_FRAMES - 1)] =
		(struct python_frame){space->code_id, instruction_offset(walk, frame), 0};
	space->frame_count++;

	if (present(layout->frame_is_entry) && (__u8)field(frame, layout->frame_is_entry) &&
	    !leave_cframe(walk))
		return LOOP_BREAK;
	return LOOP_CONTINUE;
}

/* Leaves the frames in the space, from the leaf on. Any doubt leaves none, and a flag. */
static __always_inline void cpython_walk(struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;

	space->flags = space->frame_count = 0;
	space->code_address = space->file_address = space->file_hash = 0;
	space->stack.span.size = 0;
	space->walk_number++;
	space->code_type = space->bias + walk->python->code_type;

	find_thread(walk);
	space->leaf = space->frame;
	if (space->frame) {
		space->flags = SAMPLE_NO_FRAMES;
		repeat(MAX_FRAME_STEPS, frame_step, walk);
	}
	if (space->flags == SAMPLE_NO_FRAMES)
		space->frame_count = 0;

	if (space->thread_state && space->wants_gil)
		note_gil(walk);
	if (space->thread_state && is_collecting(walk))
		space->flags |= SAMPLE_GC;
}
