#include "runtime/greenlet_base.h"

#include "base/text.h"

bool is_greenlet_library(const char *path)
{
	const char *name = path_basename(path);

	return text_after(name + (*name == '_'), "greenlet.");
}

bool has_greenlet_frame(const struct thread_stacks *stacks)
{
	for (size_t i = 0; i < stacks->native_count; i++)
		if (stacks->native[i].is_greenlets)
			return true;
	return false;
}

/* Keeps so many slots, perhaps a gap, and then only Python's. */
static void cut(slot_list *slots, size_t count, bool has_gap)
{
	autoarray slot_list python = {};

	for (size_t i = count; i < slots->count; i++)
		if (slots->items[i].kind == SLOT_PYTHON)
			array_push(&python, slots->items[i]);
	slots->count = count;
	slots_add(slots, SLOT_GAP, 0, has_gap);
	array_each(slot, &python)
		array_push(slots, *slot);
}

/*
 * The library's first frame above all of the greenlet's Python frames is its base. One below them
 * all may be amid a switch, when the C stack is already the other greenlet's.
 */
enum placement greenlet_base_cut(const struct thread_stacks *stacks, slot_list *slots,
				 enum placement placement)
{
	size_t own = 0, passed = 0;

	if (!has_greenlet_frame(stacks))
		return placement;
	array_each(slot, slots)
		own += slot->kind == SLOT_PYTHON &&
		       stacks->python[slot->index].entry != ENTRY_SUSPENDED;
	for (size_t i = 0; i < slots->count; i++) {
		struct slot slot = slots->items[i];

		passed += slot.kind == SLOT_PYTHON;
		if (slot.kind != SLOT_NATIVE || (passed && passed < own) ||
		    !stacks->native[slot.index].is_greenlets)
			continue;
		cut(slots, i + 1, passed < own);
		return passed < own ? PLACED_APART : PLACED_TO_BASE;
	}
	return placement;
}
