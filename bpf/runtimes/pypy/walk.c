/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/pypy/parts.h"
#include "runtimes/pypy/phase.h"

#define MAX_THREADS 32768
#define MAX_NODES (4 * MAX_PYTHON_FRAMES)

#define NEAR_IDENT 16384UL /* on either side; no stack is smaller */

static bool is_our_thread(const struct pypy_walk *walk, __u64 variables)
{
	return word_at(walk, variables + walk->pypy->thread_id) == walk->thread->id &&
	       (__u32)word_at(walk, variables) == RPYTHON_THREAD_READY;
}

STEP(thread_step, pypy_walk, walk, index)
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
static APART(void, find_variables, pypy_walk, walk)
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
	repeat_step(MAX_THREADS, thread_step, walk);
}

static void push_frame(const struct pypy_walk *walk, __u64 id, __s32 instruction)
{
	struct python_thread *thread = walk->thread;

	if (thread->frame_count >= MAX_PYTHON_FRAMES)
		thread->flags = SAMPLE_PYTHON_CUT;
	else
		thread->frames[at_most(thread->frame_count++, MAX_PYTHON_FRAMES - 1)] =
			(struct python_frame){.code = id, .instruction = instruction};
}

STEP(push_call, pypy_walk, walk, index)
{
	const struct calls *calls = &walk->space->calls;
	__u32 level = calls->count - 1 - index;
	__s32 instruction = instruction_of_call(walk->space, level);

	push_frame(walk, calls->list[at_most(level, MAX_NESTING - 1)].id, instruction);
	return LOOP_CONTINUE;
}

static APART(void, push_calls, pypy_walk, walk)
{
	struct pypy_space *space = walk->space;
	const struct calls *calls = &space->calls;

	read_stored_positions(walk);
	repeat_step(calls->count, push_call, walk);

	space->inner_instruction = calls->placed ? calls->own_instruction : NO_INSTRUCTION;
	if (!own_function(walk))
		space->inner_instruction = INTERPRETED;
}

/* A trace's own function is not among its calls. Whatever has called that stands for it. */
static void visit_trace(const struct pypy_walk *walk, bool is_innermost)
{
	struct pypy_space *space = walk->space;
	struct calls *calls = &space->calls;
	enum activity activity = ACTIVITY_CALLS_PYTHON;
	struct call *last;

	if (is_innermost) {
		bool runs = space->node.value == walk->thread->stack_pointer;

		activity = runs ? ACTIVITY_RUNS : ACTIVITY_CALLS_C;
		space->runs_compiled =
			runs || !returns_from_helper(walk, space->place - space->trace.start);
	}
	find_calls(walk, activity);

	/* A generator whose id is out of reach may be going on in a trace of its own. */
	last = &calls->list[at_most(calls->count - 1, MAX_NESTING - 1)];
	if (last->id == UNKNOWN_ID && !last->has_range && space->inner_function &&
	    space->inner_frame + trace_frame_bytes() == space->node.value)
		last->id = space->inner_function;
	push_calls(walk);
}

static void visit_compiled(const struct pypy_walk *walk, bool is_innermost)
{
	struct python_thread *thread = walk->thread;
	struct pypy_space *space = walk->space;

	space->sure_frames = thread->frame_count;
	find_place(walk);
	if (!space->place)
		space->inner_instruction = NO_INSTRUCTION;

	/* The leaf passes through shared code, as when a guard fails. Others never do. */
	if (!space->place && is_innermost)
		space->runs_compiled = true;
	else if (!space->place)
		push_frame(walk, UNKNOWN_ID, NO_INSTRUCTION);
	else if (!is_stub(walk))
		visit_trace(walk, is_innermost);
	space->inner_frame = space->node.value;
	space->inner_function = space->place ? own_function(walk) : UNKNOWN_ID;
	space->traces++;

	/* Half of a trace's records would give wrong frames. */
	if (out_of_budget(walk->target)) {
		thread->frame_count = space->sure_frames;
		thread->flags = SAMPLE_PYTHON_CUT;
	}
}

STEP_APART(node_step, pypy_walk, walk, index)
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
		push_frame(walk, node->value ?: UNKNOWN_ID, space->inner_instruction);
		space->inner_instruction = INTERPRETED;
		space->inner_function = 0;
	} else if (node->kind == NODE_COMPILED && address - node->value < trace_frame_bytes()) {
		visit_compiled(walk, !index);
	} else {
		walk->thread->flags = SAMPLE_NO_FRAMES;
	}
	return LOOP_CONTINUE;
}

/* The GIL's mutexes are static. Every other lock of PyPy's is on the heap. */
static APART(__u32, gil_flags, pypy_walk, walk)
{
	const struct pypy *pypy = walk->pypy;
	struct python_thread *thread = walk->thread;

	if (thread->futex - thread->bias - pypy->header < pypy->end - pypy->header)
		return SAMPLE_GIL_WAIT;
	return word_at(walk, thread->bias + pypy->gil) == thread->id ? SAMPLE_HOLDS_GIL : 0;
}

void pypy_walk(const struct pypy_walk *walk, struct pypy_thread_memo *memo)
{
	struct python_thread *thread = walk->thread;
	struct pypy_space *space = walk->space;

	space->memo = *memo;
	find_variables(walk);
	space->is_new_thread = !memo->variables;
	*memo = space->memo;
	thread->state = space->memo.variables;
	if (!space->memo.variables)
		return;

	space->inner_function = space->calls.place = space->traces = space->trace.size = 0;
	space->roots = (struct roots){};
	space->runs_compiled = false;
	space->inner_instruction = INTERPRETED;
	space->node.next = word_at(walk, space->memo.variables + walk->pypy->thread_stack);
	repeat_step(MAX_NODES, node_step, walk);
	if (thread->flags == SAMPLE_NO_FRAMES)
		thread->frame_count = 0;
	name_frames(walk);
	find_instructions(walk);
	note_phase(walk);
	thread->flags |= space->is_new_thread ? SAMPLE_NEW_THREAD : 0;
	if (thread->wants_gil)
		thread->flags |= gil_flags(walk);
}
