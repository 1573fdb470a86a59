#include "runtime/cpython/greenlet/spawned.h"

#include "base/units.h"

/* The functions by which such a greenlet has its coroutine await something. */
static bool is_awaiting(const struct code_record *code)
{
	return code_is_named(code, "await_") || code_is_named(code, "await_only") ||
	       code_is_named(code, "await_fallback");
}

bool spawned_is_sqlalchemys(const struct code_record *leaf)
{
	return (is_awaiting(leaf) || code_is_named(leaf, GREENLET_SPAWNER)) &&
	       (code_file_ends_with(leaf, "sqlalchemy/util/concurrency.py") ||
		code_file_ends_with(leaf, "sqlalchemy/util/_concurrency_py3k.py"));
}

static uint64_t caller_in(struct target *target, const struct greenlet_owner *owner)
{
	return greenlet_caller(target, target->layout, target->objects->frame_locals,
			       &target->greenlets->memo.layout,
			       greenlet_state_at(target, owner->state).current);
}

bool spawned_is_taken(struct target *target, const struct greenlet_owner *owner, uint64_t leaf)
{
	return array_find(&target->greenlets->taken, &leaf, address_compare) ||
	       leaf == caller_in(target, owner);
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
	if (!code || !is_awaiting(code))
		return 0;
	array_push(&target->greenlets->taken, leaf);
	return leaf;
}

uint64_t spawned_caller(struct target *target, uint64_t thread_state)
{
	uint64_t ident = read_word(target, thread_state + target->layout->thread_id);
	const struct greenlets *greenlets = target->greenlets;

	if (!greenlets)
		return 0;
	array_each(owner, &greenlets->owners)
		if (owner->ident == ident)
			return caller_in(target, owner);
	return 0;
}
