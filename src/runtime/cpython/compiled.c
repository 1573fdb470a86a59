/*
 * Nuitka's compiled functions link frames of their own into the chain, which no loop runs. Nothing
 * tells which native frame each belongs to, so together they go above the native frames of all.
 */
#include "runtime/cpython/operations.h"

/* From 3.11, those below a frame that was called from C are placed with it anyway. */
static bool is_interpreted(const struct thread_stacks *stacks, size_t python, bool has_entry_above)
{
	if (((const struct cpython_interpreter *)stacks->interpreter)->counts_loops)
		return stacks->python[python].instruction >= 0;
	return has_entry_above;
}

/* The native frame that the C library has called: main(), or a thread's function. Or else 0. */
static size_t first_function(const struct thread_stacks *stacks)
{
	size_t first = stacks->native_count < 2 ? 0 : stacks->native_count - 2;
	const char *library = stacks->native[first].path;

	while (first && stacks->native[first].path == library)
		first--;
	return first;
}

/* `numbers` are those that the interpreted frames have among all. */
static void put_back(const struct thread_stacks *stacks, const slot_list *placed,
		     const uint32_t *numbers, size_t interpreted, slot_list *slots)
{
	size_t first = first_function(stacks), python = 0;

	slots->count = 0;
	array_each(slot, placed) {
		size_t end = python;

		if (slot->kind == SLOT_PYTHON) {
			end = numbers[slot->index] + 1;
			interpreted--;
		} else if (!interpreted && slot->index >= first) {
			end = stacks->python_count;
		}
		slots_add(slots, SLOT_PYTHON, python, end);
		python = end;
		if (slot->kind != SLOT_PYTHON)
			array_push(slots, *slot);
	}
}

static enum placement place_own_frames(const struct thread_stacks *stacks, slot_list *slots)
{
	enum placement placement = cpython_interleave(stacks, slots);
	autoarray ARRAY(struct python_frame) frames = {};
	autoarray ARRAY(uint32_t) numbers = {};
	struct thread_stacks interpreted = *stacks;
	autoarray slot_list placed = {};
	size_t entered = stacks->python_count;

	if (placement != PLACED_APART || !stacks->interpreter)
		return placement;
	while (entered && !stacks->python[entered - 1].entry)
		entered--;
	for (uint32_t i = 0; i < stacks->python_count; i++) {
		if (is_interpreted(stacks, i, i < entered)) {
			array_push(&frames, stacks->python[i]);
			array_push(&numbers, i);
		}
	}
	interpreted.python = frames.items;
	interpreted.python_count = frames.count;
	if (cpython_interleave(&interpreted, &placed) == PLACED_APART)
		return PLACED_APART;
	put_back(stacks, &placed, numbers.items, numbers.count, slots);
	return PLACED;
}

/* A greenlet's waiting callers have no native frames, and go above all. */
enum placement cpython_place_frames(const struct thread_stacks *stacks, slot_list *slots)
{
	struct thread_stacks own = *stacks;
	enum placement placement;

	while (own.python_count && own.python[own.python_count - 1].entry == ENTRY_SUSPENDED)
		own.python_count--;
	own.python_cut &= own.python_count == stacks->python_count;
	placement = place_own_frames(&own, slots);
	slots_add(slots, SLOT_PYTHON, own.python_count, stacks->python_count);
	return placement;
}
