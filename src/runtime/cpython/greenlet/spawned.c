#include "runtime/cpython/greenlet/spawned.h"

#include "base/units.h"
#include "runtime/cpython/greenlet/greenlets.h"

/* The functions by which such a greenlet has its coroutine await something. */
static bool is_awaiting(const struct code_record *code)
{
	return code_is_named(code, "await_") || code_is_named(code, "await_only") ||
	       code_is_named(code, "await_fallback");
}

bool spawned_is_part_of_task(const struct code_record *leaf)
{
	return is_awaiting(leaf) || code_is_named(leaf, GREENLET_SPAWNER);
}

/* The innermost frame of the first suspended greenlet among a frame's variables, or 0. */
static uint64_t leaf_of_variable(struct target *target, uint64_t frame)
{
	const struct greenlet_layout *layout = &target->greenlets->memo.layout;

	for (size_t i = 0; i < SPAWNER_VARIABLES; i++) {
		uint64_t object =
			read_reference(target, frame + target->objects->frame_locals + i * WORD);
		uint64_t pimpl = greenlet_pimpl(target, target->layout, object);

		if (object && read_word(target, pimpl + layout->object) == object)
			return greenlet_suspended_at(target, target->layout, layout, object);
	}
	return 0;
}

uint64_t spawned_leaf(struct target *target, struct code_cache *cache, uint64_t frame,
		      const struct code_record *code)
{
	autoarray python_frames innermost = {};
	uint64_t leaf;

	if (!target->greenlets || !target->greenlets->owners.count ||
	    !code_is_named(code, GREENLET_SPAWNER))
		return 0;
	leaf = leaf_of_variable(target, frame);
	code = frame_read(target, cache, leaf, &innermost);
	return code && is_awaiting(code) ? leaf : 0;
}

uint64_t spawned_caller(struct target *target, uint64_t thread_state)
{
	uint64_t ident = read_word(target, thread_state + target->layout->thread_id);
	const struct greenlets *greenlets = target->greenlets;

	if (!greenlets)
		return 0;
	array_each(owner, &greenlets->owners)
		if (owner->ident == ident)
			return greenlet_caller(target, target->layout,
					       target->objects->frame_locals,
					       &greenlets->memo.layout,
					       greenlet_state_at(target, owner->state).current);
	return 0;
}
