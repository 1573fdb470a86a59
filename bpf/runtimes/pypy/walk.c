/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/pypy/parts.h"
#include "runtimes/pypy/phase.h"

#define MAX_THREADS 32768
#define MAX_NODES (4 * MAX_PYTHON_FRAMES)

#define NEAR_IDENT 16384UL /* on either side; no stack is smaller */

static bool is_our_thread(const struct pypy_walk *walk, __u64 variables)
{
	return word_at(walk, variables + walk->pypy->thread_id) == walk->thread->id &&
	       (__u32)word_at(walk, variables) == THREAD_READY;
}

static long thread_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;

	space->link = word_at(walk, space->link + RPYTHON_THREAD_NEXT);
	if (!space->link || out_of_budget(walk->target))
		return LOOP_BREAK;
	if (is_our_thread(walk, space->link))
		space->memo.variables = space->link;
	else if (space->link != walk->thread->bias + walk->pypy->threads)
		return LOOP_CONTINUE;
	walk->thread->flags = 0;
	return LOOP_BREAK;
}

/*
 * Unless PyPy came by dlopen(), all threads have their variables equally far from their
 * idents. If the ring's first two do, returns where this thread's are.
 */
static __u64 static_variables(const struct pypy_walk *walk, __u64 first)
{
	__u64 second = word_at(walk, first + RPYTHON_THREAD_NEXT);
	__u64 distance = word_at(walk, first + walk->pypy->thread_id) - first;

	if (second == first || distance + NEAR_IDENT >= 2 * NEAR_IDENT ||
	    distance != word_at(walk, second + walk->pypy->thread_id) - second)
		return 0;
	return walk->thread->id - distance;
}

/* The ring leads to a thread's variables wherever the loader put them, also after dlopen(). */
static __noinline void find_variables(struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 first, variables;

	if (space->memo.variables && is_our_thread(walk, space->memo.variables))
		return;
	space->memo.variables = 0;
	space->link = walk->thread->bias + walk->pypy->threads;

	/* Until the loader has relocated the head, it leads nowhere. That is no loss. */
	first = word_at(walk, space->link + RPYTHON_THREAD_NEXT);
	if (first <= walk->pypy->threads)
		return;
	variables = static_variables(walk, first);
	if (variables) {
		space->memo.variables = is_our_thread(walk, variables) ? variables : 0;
		return;
	}
	walk->thread->flags = SAMPLE_NO_THREAD;
	repeat(MAX_THREADS, thread_step, walk);
}

static void push_frame(const struct pypy_walk *walk, __u64 id, __s32 instruction)
{
	struct python_thread *thread = walk->thread;

	if (!id)
		return;
	if (thread->frame_count >= MAX_PYTHON_FRAMES)
		thread->flags = SAMPLE_PYTHON_CUT;
	else
		thread->frames[at_most(thread->frame_count++, MAX_PYTHON_FRAMES - 1)] =
			(struct python_frame){.code = id, .instruction = instruction};
}

static void push_id(const struct pypy_walk *walk, __u64 id)
{
	push_frame(walk, id, NO_INSTRUCTION);
}

static void push_gap(const struct pypy_walk *walk)
{
	push_id(walk, walk->space->entered);
	push_id(walk, UNKNOWN_ID);
	walk->space->entered = 0;
}

/* The interpreter enters a trace to go on with the function that it is running. */
static void meet_interpreter(const struct pypy_walk *walk, __u64 id)
{
	struct pypy_space *space = walk->space;

	if (space->entered != id && space->entered != UNKNOWN_ID)
		push_id(walk, space->entered);
	space->entered = id;
}

/* A trace has handed a function to the interpreter, which then pushes no node for it. */
static void meet_callback(const struct pypy_walk *walk, __u64 id)
{
	struct pypy_space *space = walk->space;

	if (id != UNKNOWN_ID || !space->entered)
		meet_interpreter(walk, id);

	/* But one stub is for resuming generators, which goes the ordinary way. */
	if (space->is_generator && walk->thread->frame_count &&
	    walk->thread->frames[at_most(walk->thread->frame_count - 1, MAX_PYTHON_FRAMES - 1)]
			    .code == id)
		space->entered = 0;
}

static long push_inlined(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 id = inlined_at(&space->nesting, space->nesting.count - 1 - index);

	if (!id)
		return LOOP_CONTINUE;
	/* A function is inlined up to its first loop, and its range ends with a call to that. */
	if (!space->calls_loop || (space->entered != id && space->entered != UNKNOWN_ID))
		push_id(walk, space->entered);
	space->entered = 0;
	push_id(walk, id);
	return LOOP_CONTINUE;
}

/* Works out what a trace is calling, where the nodes so far have not said. */
static void meet_callee(struct pypy_walk *walk, bool in_helper)
{
	struct pypy_space *space = walk->space;
	__u64 id;

	follow_calls(walk, space->place - space->trace.start);
	id = callee_at(walk, in_helper ? space->excerpt.call_before : space->excerpt.last_call);
	if (id != UNKNOWN_ID || in_helper)
		meet_callback(walk, id);
}

static void visit_trace(struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	const struct nesting *nesting = &space->nesting;
	bool is_leaf = space->node.value == walk->thread->stack_pointer;
	bool calls_trace = space->inner_frame + trace_frame_bytes() == space->node.value;
	__u64 offset = space->place - space->trace.start;

	space->in_helper = !is_leaf && !calls_trace && returns_from_helper(walk, offset);
	find_nesting(walk, is_leaf || calls_trace ? offset : home_of_call(walk, offset));
	space->calls_loop = is_last_call(space);

	if (space->in_helper || (calls_trace && space->entered == UNKNOWN_ID))
		meet_callee(walk, space->in_helper);
	if (nesting->count >= MAX_NESTING)
		push_gap(walk);
	repeat(nesting->count, push_inlined, walk);
	push_id(walk, space->entered);

	/* A bridge from a guard past the last range has inherited nothing. */
	space->entered = nesting->inherited ? nesting->ids[0] : UNKNOWN_ID;
}

/* Returns whether the trace is running, rather than an interpreter that it has called. */
static bool visit_compiled(struct pypy_walk *walk)
{
	struct python_thread *thread = walk->thread;
	struct pypy_space *space = walk->space;
	__u64 callee = 0;

	space->is_generator = space->in_helper = false;
	space->sure_frames = thread->frame_count;
	find_place(walk);
	if (!space->place) {
		/* The leaf passes through shared code, as when a guard fails. Others never do. */
		if (thread->frame_count || space->entered)
			push_gap(walk);
		space->entered = UNKNOWN_ID;
	} else if ((callee = stub_callee(walk))) {
		meet_callback(walk, callee);
	} else {
		visit_trace(walk);
	}
	space->inner_frame = space->node.value;

	/* Half of a trace's table would give wrong frames. */
	if (out_of_budget(walk->target)) {
		thread->frame_count = space->sure_frames;
		thread->flags = SAMPLE_PYTHON_CUT;
	}
	return !callee && !space->in_helper;
}

static long node_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	const struct pypy_node *node = &space->node;
	__u64 address = node->next;

	if (walk->thread->flags || !address)
		return LOOP_BREAK;
	read_memory(walk->target, &space->node, sizeof(space->node), address);

	if (index == MAX_NODES - 1 || out_of_budget(walk->target)) {
		walk->thread->flags = SAMPLE_PYTHON_CUT;
	} else if (node->kind == NODE_INTERPRETED && node->value % PYPY_ID_STEP == 0) {
		bool in_trace = space->entered == node->value || space->entered == UNKNOWN_ID;

		meet_interpreter(walk, node->value);
		push_frame(walk, node->value ?: UNKNOWN_ID,
			   in_trace ? NO_INSTRUCTION : INTERPRETED);
		space->entered = space->inner_frame = 0;
	} else if (node->kind == NODE_COMPILED && address - node->value < trace_frame_bytes()) {
		space->runs_compiled |= visit_compiled(walk) && !index;
	} else {
		walk->thread->flags = SAMPLE_NO_FRAMES;
	}
	return LOOP_CONTINUE;
}

/* The GIL's mutexes are static. Every other lock of PyPy's is on the heap. */
static __noinline __u32 gil_flags(const struct pypy_walk *walk)
{
	const struct pypy *pypy = walk->pypy;
	struct python_thread *thread = walk->thread;

	if (thread->futex - thread->bias - pypy->header < pypy->end - pypy->header)
		return SAMPLE_GIL_WAIT;
	return word_at(walk, thread->bias + pypy->gil) == thread->id ? SAMPLE_HOLDS_GIL : 0;
}

void pypy_walk(struct pypy_walk *walk, struct pypy_thread_memo *memo)
{
	struct python_thread *thread = walk->thread;
	struct pypy_space *space = walk->space;

	if (!walk->index)
		return;
	space->memo = *memo;
	find_variables(walk);
	*memo = space->memo;
	if (!space->memo.variables)
		return;

	space->entered = space->inner_frame = space->nesting.address = space->trace.size = 0;
	space->runs_compiled = false;
	space->node.next = word_at(walk, space->memo.variables + walk->pypy->thread_stack);
	repeat(MAX_NODES, node_step, walk);
	if (!thread->flags)
		push_id(walk, space->entered);
	if (thread->flags == SAMPLE_NO_FRAMES)
		thread->frame_count = 0;
	name_frames(walk);
	find_instructions(walk);
	note_phase(walk);
	if (thread->wants_gil)
		thread->flags |= gil_flags(walk);
}
