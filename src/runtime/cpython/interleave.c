/*
 * Puts Python's frames among the native ones, in the order of the calls. From 3.11 a frame that was
 * called from C has an `entry` on the C stack. Before that, each frame has a loop to itself.
 * A frame that only passes on a throw() has neither, and goes with the one that it calls.
 */
#include "base/stall.h"
#include "native/unwind/cfi.h"
#include "runtime/cpython/operations.h"
#include "runtime/greenlet_base.h"

#define NO_FRAME SIZE_MAX
#define DEPTH_OF_CHECKS 2 /* as in _Py_CheckFunctionResult() and its PyErr_Occurred() */

static void find_cold_loop(struct cpython_interpreter *interpreter)
{
	uint64_t stalls = stall_count();

	interpreter->cold_loop = cfi_function(interpreter->common.cfi, interpreter->in_cold_loop);
	if (stall_count() == stalls)
		interpreter->in_cold_loop = 0;
}

static bool in_loop(const struct c_frame *frame)
{
	struct cpython_interpreter *interpreter = (struct cpython_interpreter *)frame->interpreter;

	if (!frame->interpreter || frame->interpreter->runtime != &cpython_runtime)
		return false;
	if (interpreter->in_cold_loop && interpreter->common.cfi)
		find_cold_loop(interpreter);
	return span_contains(interpreter->loop, frame->address) ||
	       span_contains(interpreter->cold_loop, frame->address);
}

static bool is_delegating(const struct thread_stacks *stacks, size_t python)
{
	return python < stacks->python_count && stacks->python[python].entry == ENTRY_DELEGATING;
}

static size_t skip_delegating(const struct thread_stacks *stacks, size_t python)
{
	while (is_delegating(stacks, python))
		python++;
	return python;
}

/*
 * A loop that is just starting or ending has no Python frame. It is the leaf, or has called one of
 * the interpreter's checks, of the recursion's depth or of the result. But in a greenlet the spare
 * loops are the outer ones, of the greenlet that started it. Returns its index, or NO_FRAME.
 */
static size_t find_idle_loop(const struct thread_stacks *stacks)
{
	size_t loops = 0, innermost = 0;

	if (!stacks->native_whole || !stacks->native_count || has_greenlet_frame(stacks))
		return NO_FRAME;
	while (!in_loop(&stacks->native[innermost]))
		if (!stacks->native[innermost++].interpreter || innermost > DEPTH_OF_CHECKS ||
		    innermost == stacks->native_count)
			return NO_FRAME;
	for (size_t i = 0; i < stacks->native_count; i++)
		loops += in_loop(&stacks->native[i]);
	for (size_t i = 0; i < stacks->python_count; i++)
		loops += is_delegating(stacks, i);
	return loops == stacks->python_count + 1 ? innermost : NO_FRAME;
}

/* The first Python frame from this one on that was called from C, or else the number of frames. */
static size_t next_entry(const struct thread_stacks *stacks, size_t python)
{
	while (python < stacks->python_count &&
	       (!stacks->python[python].entry || is_delegating(stacks, python)))
		python++;
	return python;
}

/* Whether that call's record lies in this native frame. */
static bool entered_in(const struct thread_stacks *stacks, size_t native, size_t python)
{
	const struct c_frame *frame = &stacks->native[native];
	uint64_t entry = python < stacks->python_count ? stacks->python[python].entry : 0;

	return entry && frame->interpreter && native + 1 < stacks->native_count &&
	       entry >= frame->sp - stacks->native[0].sp &&
	       entry < frame[1].sp - stacks->native[0].sp;
}

/* All Python frames, a gap, and the native frames up to the interpreter's first. */
static void stack_apart(const struct thread_stacks *stacks, slot_list *slots)
{
	size_t leaf = 0;

	while (leaf < stacks->native_count && (leaf == 0 || !stacks->native[leaf].interpreter))
		leaf++;
	slots->count = 0;
	slots_add(slots, SLOT_NATIVE, 0, leaf);
	slots_add(slots, SLOT_GAP, 0, 1);
	slots_add(slots, SLOT_PYTHON, 0, stacks->python_count);
}

enum placement cpython_interleave(const struct thread_stacks *stacks, slot_list *slots)
{
	const struct cpython_interpreter *interpreter =
		(const struct cpython_interpreter *)stacks->interpreter;
	bool counts_loops = interpreter && interpreter->counts_loops;
	size_t idle_loop = counts_loops ? find_idle_loop(stacks) : NO_FRAME;
	size_t all = stacks->python_count, entry = counts_loops ? all : next_entry(stacks, 0);
	size_t python = 0, placed_slots = 0;

	for (size_t native = 0; native < stacks->native_count; native++) {
		size_t end = stacks->native[native].interpreter ? skip_delegating(stacks, python)
								: python;

		end += counts_loops && end < all && native != idle_loop &&
		       in_loop(&stacks->native[native]);
		for (; entered_in(stacks, native, entry); entry = next_entry(stacks, entry + 1))
			end = entry + 1;
		if (end > python)
			end = skip_delegating(stacks, end);
		slots_add(slots, SLOT_PYTHON, python, end);
		slots_add(slots, SLOT_NATIVE, native, native + 1);
		if (end > python)
			placed_slots = slots->count;
		python = end;
	}

	if (python < all && (!python || (stacks->native_whole && !stacks->python_cut))) {
		stack_apart(stacks, slots);
		return stacks->native_whole && !stacks->python_cut ? PLACED_APART : PLACED;
	}

	/* Where one stack ends early, no more of the native one can be placed. */
	if (stacks->python_cut || python < all)
		slots->count = placed_slots;
	slots_add(slots, SLOT_PYTHON, python, all);
	slots_add(slots, SLOT_GAP, 0, !stacks->native_whole && !stacks->python_cut);
	return PLACED;
}
