#include "runtime/cpython/asyncio/await_chain.h"

#include "base/units.h"
#include "runtime/cpython/greenlet/spawned.h"

#define MAX_WRAPPERS 8
#define CODE_UNIT 2

/* The argument of the RESUME that follows a `yield from` or an `await` is at least this. */
#define RESUME_AFTER_DELEGATING 2

/* Coroutines and both kinds of generator are laid out alike. Gives 0 for anything else. */
static uint64_t unwrap(struct target *target, uint64_t object)
{
	for (int i = 0; i < MAX_WRAPPERS; i++) {
		enum object_kind kind = object_kind(target, object);

		if (kind == KIND_COROUTINE || kind == KIND_GENERATOR ||
		    kind == KIND_ASYNC_GENERATOR)
			return object;
		if (kind != KIND_AWAITABLE)
			break;
		object = read_word(target, object + target->objects->object_size);
	}
	return 0;
}

static uint64_t frame_of(struct target *target, uint64_t generator)
{
	uint64_t at = generator + target->layout->generator_frame;

	return present(target->objects->frame_state) ? read_word(target, at) : at;
}

static uint8_t state_of(struct target *target, uint64_t generator)
{
	const struct object_layout *objects = target->objects;
	uint64_t frame = frame_of(target, generator);

	if (!present(objects->frame_state))
		return read_byte(target, generator + target->layout->generator_state);
	return frame ? read_byte(target, frame + objects->frame_state) : objects->state_cleared;
}

/* After a plain `yield` the top of the stack is anything, such as the iterator of a loop. */
static bool is_delegating(struct target *target, uint64_t frame, uint8_t state, int64_t instruction)
{
	const struct object_layout *objects = target->objects;
	const struct cpython_layout *layout = target->layout;
	uint64_t code, next = instruction + CODE_UNIT;

	if (state != objects->state_delegating || state != objects->state_suspended)
		return state == objects->state_delegating;

	/* Up to 3.12 only the next instruction tells. */
	code = read_reference(target, frame + layout->frame_code);
	if (present(objects->code_bytes))
		return read_byte(target, read_word(target, code + objects->code_bytes) +
						 layout->bytes_data + next) ==
		       objects->opcode_yield_from;
	return read_byte(target, code + layout->code_bytecode + next + 1) >=
	       RESUME_AFTER_DELEGATING;
}

static uint64_t awaited_by(struct target *target, uint64_t frame)
{
	const struct object_layout *objects = target->objects;
	uint64_t top = frame + objects->frame_locals;

	if (present(objects->frame_stack))
		top = read_word(target, frame + objects->frame_stack);
	if (present(objects->frame_stack_depth))
		top += read_u32(target, frame + objects->frame_stack_depth) * WORD;
	else
		top = read_word(target, frame + objects->frame_stack_pointer);
	return read_reference(target, top - objects->awaited_depth * WORD);
}

static bool is_waiting(const struct object_layout *objects, uint8_t state)
{
	return state == objects->state_created || state == objects->state_suspended ||
	       state == objects->state_delegating;
}

static bool add_greenlet(struct target *target, struct code_cache *cache, uint64_t leaf,
			 struct await_chain *chain)
{
	frames_list(target, leaf, &chain->addresses);
	return frames_read_from(target, cache, leaf, 0, &chain->frames);
}

/* If the thread runs a greenlet for the coroutine, that is among the frames of its caller. */
static bool read_executing(struct target *target, struct code_cache *cache, uint64_t thread_state,
			   uint64_t root, python_frames *frames)
{
	uint64_t caller = spawned_caller(target, thread_state);

	if (caller && !frames_read_from(target, cache, caller, TAKE(root, 0), frames))
		return false;
	return frames_read_from(target, cache, thread_leaf(target, thread_state), root, frames);
}

static bool follow_awaits(struct target *target, struct code_cache *cache, uint64_t generator,
			  struct await_chain *chain)
{
	while (generator) {
		uint64_t frame = frame_of(target, generator);
		uint8_t state = state_of(target, generator);
		const struct code_record *code;

		chain->cut = chain->frames.count >= MAX_PYTHON_FRAMES;
		if (chain->cut)
			return true;
		code = frame_read(target, cache, frame, &chain->frames);
		if (!code || !is_waiting(target->objects, state))
			return false;
		array_push(&chain->addresses, frame);
		/* What is being awaited has been started. */
		if (state == target->objects->state_created)
			return chain->frames.count == 1;
		if (!is_delegating(target, frame, state,
				   chain->frames.items[chain->frames.count - 1].instruction))
			return true;
		if (!add_greenlet(target, cache, spawned_leaf(target, cache, frame, code), chain))
			return false;
		generator = unwrap(target, awaited_by(target, frame));
		if (!generator && asyncio_waits_for_tasks(code))
			chain->subject =
				read_reference(target, frame + target->objects->frame_locals);
	}
	return true;
}

enum coroutine_state await_chain_read(struct target *target, struct code_cache *cache,
				      uint64_t coroutine, uint64_t thread_state,
				      struct await_chain *chain)
{
	uint64_t generator = unwrap(target, coroutine);
	uint8_t state;

	if (!generator)
		return coroutine ? COROUTINE_FOREIGN : COROUTINE_FINISHED;
	state = state_of(target, generator);
	if (is_waiting(target->objects, state))
		return follow_awaits(target, cache, generator, chain) ? COROUTINE_SUSPENDED
								      : COROUTINE_UNREADABLE;
	if (state != target->layout->generator_executing)
		return COROUTINE_FINISHED;
	return read_executing(target, cache, thread_state, frame_of(target, generator),
			      &chain->frames)
		       ? COROUTINE_EXECUTING
		       : COROUTINE_UNREADABLE;
}
