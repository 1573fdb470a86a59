/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How far each interpreted frame has come. Only its frame object knows, and vmprof's nodes don't
 * lead there. So this follows the chain that tracebacks use, and sets it against the frames.
 */
#include "runtimes/pypy/parts.h"

#define MAX_LINKS (4 * MAX_PYTHON_FRAMES)
#define MAX_JIT_SLOTS 256
#define MAX_REGROWTHS 4

/* So many frame objects in a row may have no frame, as those that the JIT is tracing. */
#define MAX_SKIPPED 32

static __u64 frame_field(const struct frame_chain *chain, __u16 offset)
{
	return chain->fields[at_most(offset / WORD_BYTES, PYPY_FRAME_MAX / WORD_BYTES - 1)];
}

STEP(regrowth_step, pypy_walk, walk, index)
{
	struct frame_chain *chain = &walk->space->chain;
	__u64 larger = word_at(walk, chain->jit_frame + PYPY_JIT_FRAME_FORWARD);

	if (!larger)
		return LOOP_BREAK;
	chain->jit_frame = open_object(walk, larger);
	return LOOP_CONTINUE;
}

STEP(jit_slot_step, pypy_walk, walk, index)
{
	const struct pypy_frames *frames = &walk->pypy->frames;
	struct frame_chain *chain = &walk->space->chain;

	chain->link = open_object(
		walk, word_at(walk, chain->jit_frame + PYPY_JIT_FRAME_SLOTS +
					    (PYPY_JIT_REGISTER_SLOTS + index) * WORD_BYTES));
	if (is_open(walk, frames->frame_type) &&
	    open_object(walk, word_at(walk, chain->link + frames->frame_token)) == chain->jit_frame)
		return LOOP_BREAK;
	chain->link = 0;
	return out_of_budget(walk->target) ? LOOP_BREAK : LOOP_CONTINUE;
}

/*
 * A frame that a trace has inlined has no object, so the chain ends there. It goes on at the
 * trace's own frame, which is among the trace's variables and points back at them.
 */
static void cross_trace(const struct pypy_walk *walk, __u64 token)
{
	struct frame_chain *chain = &walk->space->chain;
	__u64 slots;

	chain->link = 0;
	chain->jit_frame = open_object(walk, token);
	if (!is_open(walk, walk->pypy->frames.jit_frame_type))
		return;
	repeat_step(MAX_REGROWTHS, regrowth_step, walk);
	slots = word_at(walk, chain->jit_frame + PYPY_JIT_FRAME_SLOTS - WORD_BYTES);
	repeat_step(at_most(slots - PYPY_JIT_REGISTER_SLOTS, MAX_JIT_SLOTS), jit_slot_step, walk);
}

static void visit_frame(const struct pypy_walk *walk, __u64 frame)
{
	const struct pypy_frames *frames = &walk->pypy->frames;
	struct frame_chain *chain = &walk->space->chain;
	struct position *position = &chain->positions[at_most(chain->count, MAX_PYTHON_FRAMES - 1)];

	chain->link = 0;
	if (chain->count == MAX_PYTHON_FRAMES ||
	    !read_memory(walk->target, chain->fields, at_most(frames->frame_size, PYPY_FRAME_MAX),
			 frame))
		return;
	chain->link = frame_field(chain, frames->frame_back);
	chain->is_whole = !chain->link;

	/* While a trace runs a frame, the object's fields are out of date. */
	open_object(walk, frame_field(chain, frames->frame_token));
	if (is_open(walk, frames->jit_frame_type))
		return;

	/* A greenlet's frames stand on one that never starts, and that on its parent's. */
	position->instruction = (__s32)frame_field(chain, frames->frame_instruction);
	if (position->instruction < 0 && chain->count) {
		chain->link = 0;
		chain->is_whole = true;
		return;
	}
	position->code = key_of(
		walk, word_at(walk, frame_field(chain, frames->frame_code) + walk->pypy->code_id));
	chain->count++;
}

STEP(link_step, pypy_walk, walk, index)
{
	const struct pypy_frames *frames = &walk->pypy->frames;
	struct frame_chain *chain = &walk->space->chain;
	__u64 object = open_object(walk, chain->link);

	if (is_open(walk, frames->frame_type)) {
		visit_frame(walk, object);
	} else if (is_open(walk, frames->vref_type)) {
		chain->link = word_at(walk, object + PYPY_VREF_FRAME);
		if (!chain->link)
			cross_trace(walk, word_at(walk, object + PYPY_VREF_TOKEN));
	} else {
		chain->link = 0;
	}
	return chain->link && !out_of_budget(walk->target) ? LOOP_CONTINUE : LOOP_BREAK;
}

static void start_at_top(const struct pypy_walk *walk)
{
	const struct pypy_frames *frames = &walk->pypy->frames;
	struct pypy_space *space = walk->space;
	__u64 context =
		open_object(walk, word_at(walk, space->memo.variables + frames->thread_context));

	space->chain.link = is_open(walk, frames->context_type)
				    ? word_at(walk, context + frames->context_top)
				    : 0;
}

/* Between its calls, a trace lets the chain's start go stale. */
STEP(attempt_step, pypy_walk, walk, index)
{
	struct frame_chain *chain = &walk->space->chain;

	if (index)
		find_frame_below_trace(walk);
	else
		start_at_top(walk);
	repeat_step(MAX_LINKS, link_step, walk);
	return chain->is_whole || chain->count ? LOOP_BREAK : LOOP_CONTINUE;
}

STEP(candidate_step, pypy_walk, walk, index)
{
	struct frame_chain *chain = &walk->space->chain;
	struct python_frame *frame =
		&walk->thread->frames[at_most(chain->frame, MAX_PYTHON_FRAMES - 1)];
	const struct position *position =
		&chain->positions[at_most(chain->count - 1 - index, MAX_PYTHON_FRAMES - 1)];

	if (position->code != (__u32)frame->code)
		return LOOP_CONTINUE;
	frame->instruction = position->instruction;
	chain->count -= index + 1;
	return LOOP_BREAK;
}

/*
 * From the root on. At the leaf the two differ whenever a call begins or ends, and starting there
 * would give each level of a recursion the line of its neighbour.
 */
STEP(pairing_step, pypy_walk, walk, index)
{
	struct frame_chain *chain = &walk->space->chain;
	struct python_frame *frame;

	chain->frame = walk->thread->frame_count - 1 - index;
	frame = &walk->thread->frames[at_most(chain->frame, MAX_PYTHON_FRAMES - 1)];
	if (frame->instruction != INTERPRETED)
		return LOOP_CONTINUE;
	frame->instruction = NO_INSTRUCTION;
	repeat_step(at_most(chain->count, MAX_SKIPPED), candidate_step, walk);
	return LOOP_CONTINUE;
}

APART(void, find_instructions, pypy_walk, walk)
{
	struct frame_chain *chain = &walk->space->chain;

	chain->count = 0;
	chain->is_whole = false;
	if (walk->pypy->frames.context_type && walk->thread->frame_count && !walk->thread->flags)
		repeat_step(2, attempt_step, walk);
	if (!chain->is_whole)
		chain->count = 0;
	repeat_step(walk->thread->frame_count, pairing_step, walk);
}
