/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/cpython/parts.h"

static struct python_frame *last_frame(struct python_thread *thread)
{
	return &thread->frames[at_most(thread->frame_count - 1, MAX_PYTHON_FRAMES - 1)];
}

/* Notes where on the C stack the frames so far were called from. */
static void mark_entry(const struct cpython_walk *walk, __u64 address)
{
	struct python_thread *thread = walk->thread;
	struct python_frame *last = last_frame(thread);

	if (thread->frame_count && !last->entry)
		last->entry = at_most(address - thread->stack_pointer, ENTRY_ELSEWHERE) ?: 1;
	walk->space->run_ended = true;
}

/* Moves on to the cframe before, and returns the innermost frame of that. */
static __u64 leave_cframe(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	space->cframe = read_word(walk->target, space->cframe + layout->cframe_previous);
	return space->cframe ? read_word(walk->target, space->cframe + layout->cframe_frame) : 0;
}

static long stop_walk(const struct cpython_walk *walk, enum sample_flag why)
{
	walk->thread->flags = why;
	return LOOP_BREAK;
}

/*
 * While a frame is being linked or unlinked, the chain can break off at it. A true root was called
 * from C, which from 3.11 leaves an entry, unless C linked the frame itself.
 */
static bool end_chain(const struct cpython_walk *walk, const struct object *frame, __u64 delegating)
{
	const struct cpython_layout *layout = &walk->python->layout;

	if (!delegating)
		return layout->frame_lasti_unit || frame_is_compiled(layout, frame);
	if (present(layout->frame_executing)) {
		walk->space->throw.generator = delegating;
		return true;
	}
	return walk->thread->frame_count > 1 &&
	       (!present(layout->generator_state) ||
		(__u8)read_word(walk->target, delegating + layout->generator_state) ==
			layout->generator_executing);
}

/* 3.12 also has the second chain of 3.11, but only its innermost link can be half made. */
static bool leave_entry(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	bool agree = !present(walk->python->layout.cframe_frame) || !space->cframe ||
		     leave_cframe(walk) == space->frame;

	mark_entry(walk, space->root);
	space->cframe = 0;
	return agree;
}

/* Adds the frame that was just visited. False if the chain makes no sense there. */
static bool add_frame(const struct cpython_walk *walk, __u64 code)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	const struct object *frame = window_at(&space->stack, space->root);
	__u64 delegating = 0;

	/* throw() is C, so it can't be the caller of a frame that was called from Python. */
	if (layout->frame_lasti_unit || !thread->frame_count || last_frame(thread)->entry)
		delegating = delegating_generator(walk, frame, space->root);
	thread->frame_count++;
	*last_frame(thread) = (struct python_frame){
		code, frame_instruction(walk->target, layout, frame, &space->code_object),
		delegating ? ENTRY_DELEGATING : 0};

	if (space->is_in_caller) {
		last_frame(thread)->entry = ENTRY_SUSPENDED;
		space->run_ended = !space->frame;
		return space->frame || !delegating;
	}
	/* 3.11 has a second chain, on the C stack. Where they disagree, a call is being set up. */
	if (!delegating && present(layout->frame_is_entry) &&
	    (__u8)field(frame, layout->frame_is_entry)) {
		mark_entry(walk, space->cframe);
		return leave_cframe(walk) == space->frame;
	}
	space->run_ended = !space->frame && end_chain(walk, frame, delegating);
	return true;
}

enum visit {
	VISIT_FAILED,
	VISIT_HIDDEN,
	VISIT_SHOWN,
};

/*
 * The shim's code is a constant. Where that lies in the program's file, as in Debian's, a forked
 * child has no page for it. But no other frame has None for its function.
 */
static bool frame_is_shim(const struct cpython_walk *walk, const struct object *frame)
{
	const struct cpython *python = walk->python;

	return python->none && present(python->layout.frame_function) &&
	       (field(frame, python->layout.frame_function) & ~REFERENCE_TAGS) ==
		       walk->thread->bias + python->none;
}

/* Makes the next frame the space's `root`, and reads its code. */
static enum visit visit_frame(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *frame;

	if (!read_frame(walk, space->frame))
		return VISIT_FAILED;
	frame = window_at(&space->stack, space->frame);
	space->root = space->frame;
	space->frame = field(frame, layout->frame_previous);
	space->run_ended = false;

	if (frame_is_entry(layout, frame))
		return leave_entry(walk) ? VISIT_HIDDEN : VISIT_FAILED;
	if (space->frame == space->root)
		return VISIT_FAILED;
	if (!read_code(walk, frame_code(layout, frame))) {
		space->code_address = 0;
		return frame_is_shim(walk, frame) ? VISIT_HIDDEN : VISIT_FAILED;
	}
	return code_is_shim(layout, &space->code_object) ? VISIT_HIDDEN : VISIT_SHOWN;
}

STEP_APART(frame_step, cpython_walk, walk, index)
{
	struct cpython_space *space = walk->space;
	enum visit visit;

	if (space->throw.generator && !find_thrower(walk))
		return LOOP_BREAK;
	if (space->run_ended && space->chain_count > 1 && !next_run(walk))
		return LOOP_BREAK;
	if (!space->frame && !enter_caller(walk))
		return stop_walk(walk, space->run_ended ? 0 : SAMPLE_NO_FRAMES);
	if (out_of_budget(walk->target))
		return stop_walk(walk, SAMPLE_PYTHON_CUT);

	visit = visit_frame(walk);
	if (visit != VISIT_SHOWN)
		return visit == VISIT_HIDDEN ? LOOP_CONTINUE : LOOP_BREAK;
	if (walk->thread->frame_count >= MAX_PYTHON_FRAMES)
		return stop_walk(walk, SAMPLE_PYTHON_CUT);
	return add_frame(walk, name_code(walk)) ? LOOP_CONTINUE : LOOP_BREAK;
}

/* Any other program may start Python again, and nothing tells one such run from the next. */
static bool is_python_itself(const struct python_thread *thread)
{
	const char *name = thread->program;

	return name[0] == 'p' && name[1] == 'y' && name[2] == 't' && name[3] == 'h' &&
	       name[4] == 'o' && name[5] == 'n' && (!name[6] || name[6] == '3');
}

static bool versions_hold(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;

	if (!present(layout->interpreter_runner))
		return present(layout->code_version);
	return walk->space->one_interpreter && is_python_itself(walk->thread) &&
	       read_word(walk->target, walk->space->searched + layout->interpreter_runner);
}

static void walk_chains(const struct cpython_walk *walk)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	const struct chain *innermost;

	space->versions_hold = versions_hold(walk);
	space->frame = space->chains[0].frame;
	space->cframe = space->chains[0].cframe;
	space->chain_at_hand = space->innermost_chain = space->root = 0;
	space->throw = (struct throw_search){};
	space->run_ended = true;
	space->is_in_greenlet = space->is_in_caller = false;

	thread->flags = SAMPLE_NO_FRAMES;
	repeat_step(MAX_FRAME_STEPS, frame_step, walk);
	if (thread->flags == SAMPLE_NO_FRAMES)
		thread->frame_count = 0;
	if (space->is_in_greenlet)
		thread->flags |= SAMPLE_IN_GREENLET;

	innermost = &space->chains[at_most(space->innermost_chain, MAX_CHAINS - 1)];
	space->leaf = innermost->leaf;
	prefer_state(walk, innermost->state, innermost->interpreter);
}

static void find_runtime(const struct cpython_walk *walk)
{
	const struct cpython *python = walk->python;
	__u64 bias = walk->thread->bias;
	__u64 runtime =
		python->runtime_slot ? read_word(walk->target, bias + python->runtime_slot) : 0;

	walk->space->runtime_bias = runtime ? runtime - python->runtime : bias;
}

static void label_thread(const struct cpython_walk *walk)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	struct label_space *labels = &space->labels;

	if (!label_tables() || !has_labels(walk->python))
		return;
	labels->image = thread->image;
	labels->bias = thread->bias;
	labels->state = thread->state;
	labels->context = labels->noted.count = 0;
	if (thread->frame_count && space->noted.count) {
		labels->noted = space->noted;
		labels->noted.has_gap |= (thread->flags & SAMPLE_PYTHON_CUT) != 0;
	}
	read_labels(&(struct label_reader){walk->target, walk->python, labels, &thread->findings});
}

void cpython_walk(const struct cpython_walk *walk, struct cpython_process_memo *process,
		  struct cpython_thread_memo *memo)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;

	space->process = *process;
	space->code_address = space->file_address = space->file_hash = space->stack.span.size = 0;
	space->code_type = thread->bias + walk->python->code_type;
	space->leaf = space->noted.count = space->noted.has_gap = 0;
	find_runtime(walk);

	find_thread(walk, memo);
	if (!space->chain_count)
		add_greenlets_chain(walk);
	if (space->chain_count)
		walk_chains(walk);
	memo->greenlets = space->memo.greenlets;
	if (thread->state)
		note_gil_and_gc(walk);
	if (thread->state && !space->memo.state && !space->memo.borrowed)
		thread->flags |= SAMPLE_NEW_THREAD;
	label_thread(walk);
	*process = space->process;
}
