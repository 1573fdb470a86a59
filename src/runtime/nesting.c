/*
 * Each runtime places its own frames among the native ones, which then give the order of all.
 * Frames that lie beyond the end of the native stack have a known order only if they are of one
 * instance.
 */
#include "runtime/nesting.h"

#include <sys/param.h>

#define UNPLACED UINT32_MAX

static bool is_in(const struct c_frame *frame, const struct instance_stack *instance)
{
	return frame->interpreter && frame->interpreter == instance->interpreter &&
	       frame->bias == instance->bias;
}

/* To the runtime, the other instances and the code that they generate are like any library. */
static enum placement place_alone(const struct instance_stack *instance,
				  const struct thread_stacks *all, slot_list *slots)
{
	autofree struct c_frame *native = xcalloc(all->native_count, sizeof(*native));
	struct thread_stacks own = *all;

	for (size_t i = 0; i < all->native_count; i++) {
		native[i] = all->native[i];
		if (!is_in(&native[i], instance))
			native[i].interpreter = NULL;
		if (i && all->native[i].interpreter && !native[i].interpreter)
			native[i - 1].is_generated = false;
	}
	own.interpreter = instance->interpreter;
	own.python += instance->start;
	own.python_count = instance->count;
	own.native = native;
	return instance->runtime->place_frames(&own, slots);
}

/* Notes for each of the instance's frames the native frame that runs it. */
static enum placement find_homes(const struct instance_stack *instance,
				 const struct thread_stacks *all, uint32_t *homes)
{
	autoarray slot_list slots = {};
	enum placement placement = place_alone(instance, all, &slots);
	uint32_t home = UNPLACED;

	if (placement == PLACED_ON_LEAF) /* where they follow it */
		home = slots.items[slots.count - instance->count - 1].index;
	for (size_t i = slots.count; i-- > 0;) {
		if (slots.items[i].kind == SLOT_NATIVE)
			home = slots.items[i].index;
		else if (slots.items[i].kind == SLOT_PYTHON)
			homes[instance->start + slots.items[i].index] = home;
	}
	return placement;
}

/* For one whose frames all have one home: whether another that called it may be its callee too. */
static bool may_be_reentered(const struct instance_stack *instance, const struct thread_stacks *all,
			     const uint32_t *homes)
{
	size_t end = all->native_whole ? all->native_count : SIZE_MAX;

	while (all->native_whole && end && !is_in(&all->native[end - 1], instance))
		end--;
	for (size_t i = 0; i < all->python_count; i++)
		if (homes[i] > homes[instance->start] && homes[i] < end)
			return true;
	return false;
}

static bool find_all_homes(const struct nesting *nesting, const struct thread_stacks *all,
			   uint32_t *homes)
{
	enum placement placements[MAX_INSTANCES];

	for (size_t i = 0; i < nesting->count; i++)
		placements[i] = find_homes(&nesting->stacks[i], all, homes);
	for (size_t i = 0; i < nesting->count; i++)
		if (placements[i] == PLACED_APART ||
		    (placements[i] == PLACED_ON_LEAF &&
		     may_be_reentered(&nesting->stacks[i], all, homes)))
			return false;
	return true;
}

/* Lists the frames that have this home, and takes them off their stacks. Returns how many had any.
 */
static size_t take_frames(struct nesting *rest, const uint32_t *homes, uint32_t home,
			  slot_list *slots)
{
	size_t instances = 0;

	for (struct instance_stack *stack = rest->stacks; stack < rest->stacks + rest->count;
	     stack++) {
		instances += stack->count && homes[stack->start] == home;
		for (; stack->count && homes[stack->start] == home; stack->count--, stack->start++)
			slots_add(slots, SLOT_PYTHON, stack->start, stack->start + 1);
	}
	return instances;
}

enum placement nesting_place_frames(const struct nesting *nesting, const struct thread_stacks *all,
				    slot_list *slots)
{
	size_t sure = MIN(all->native_count, 1), unplaced;
	uint32_t homes[MAX_PYTHON_FRAMES] = {};
	autoarray slot_list outer = {};
	struct nesting rest = *nesting;

	if (nesting->count == 1)
		return place_alone(&nesting->stacks[0], all, slots);
	if (!find_all_homes(nesting, all, homes)) {
		slots_add(slots, SLOT_NATIVE, 0, sure);
		return PLACED_IN_PART;
	}

	for (uint32_t native = 0; native < all->native_count; native++) {
		bool is_home = take_frames(&rest, homes, native, slots);

		slots_add(slots, SLOT_NATIVE, native, native + 1);
		if (is_home)
			sure = slots->count;
	}
	unplaced = take_frames(&rest, homes, UNPLACED, &outer);
	if (unplaced)
		slots->count = sure;
	if (unplaced > 1)
		return PLACED_IN_PART;
	array_each(slot, &outer)
		array_push(slots, *slot);
	slots_add(slots, SLOT_GAP, 0, !all->native_whole);
	return PLACED;
}
