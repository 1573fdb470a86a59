#include "runtime/cpython/coroutine.h"

#include <string.h>
#include <sys/param.h>

#define MAX_WRAPPERS 8

/* The argument of the RESUME that follows a `yield from` or an `await` is at least this. */
#define RESUME_AFTER_DELEGATING 2

/* Coroutines and both kinds of generator are laid out alike. Gives 0 for anything else. */
static uint64_t unwrap(struct remote *remote, uint64_t object)
{
	for (int i = 0; i < MAX_WRAPPERS; i++) {
		enum kind kind = object_kind(remote, object);

		if (kind == KIND_COROUTINE || kind == KIND_GENERATOR ||
		    kind == KIND_ASYNC_GENERATOR)
			return object;
		if (kind != KIND_AWAITABLE)
			break;
		object = remote_word(remote, object + remote->layout.object_size);
	}
	return 0;
}

static uint64_t frame_of(struct remote *remote, uint64_t generator)
{
	uint64_t field = generator + remote->layout.generator_frame;

	return present(remote->layout.frame_state) ? remote_word(remote, field) : field;
}

static uint8_t state_of(struct remote *remote, uint64_t generator)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t frame = frame_of(remote, generator);

	if (!present(layout->frame_state))
		return remote_byte(remote, generator + layout->generator_state);
	return frame ? remote_byte(remote, frame + layout->frame_state) : layout->state_cleared;
}

/* After a plain `yield` the top of the stack is anything, such as the iterator of a loop. */
static bool is_delegating(struct remote *remote, uint64_t frame, uint8_t state)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t next;

	if (state != layout->state_delegating || state != layout->state_suspended)
		return state == layout->state_delegating;
	next = frame_next_instruction(remote, frame);
	if (present(layout->opcode_yield_from))
		return remote_byte(remote, next) == layout->opcode_yield_from;
	return remote_byte(remote, next + 1) >= RESUME_AFTER_DELEGATING;
}

static uint64_t awaited_by(struct remote *remote, uint64_t frame)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t top = frame + layout->frame_locals;

	if (present(layout->frame_stack))
		top = remote_word(remote, frame + layout->frame_stack);
	if (present(layout->frame_stack_depth))
		top += remote_u32(remote, frame + layout->frame_stack_depth) * sizeof(uint64_t);
	else
		top = remote_word(remote, frame + layout->frame_stack_pointer);
	return remote_reference(remote, top - layout->awaited_depth * sizeof(uint64_t));
}

static bool is_waiting(const struct object_layout *layout, uint8_t state)
{
	return state == layout->state_created || state == layout->state_suspended ||
	       state == layout->state_delegating;
}

static bool follow_awaits(struct remote *remote, struct code_book *book, uint64_t generator,
			  struct await_chain *chain)
{
	while (generator) {
		uint64_t frame = frame_of(remote, generator);
		uint8_t state = state_of(remote, generator);
		const struct code_description *code;

		chain->cut = chain->frames.count == MAX_PYTHON_FRAMES;
		if (chain->cut)
			return true;
		code = frame_read(remote, book, frame, &chain->frames);
		if (!code || !is_waiting(&remote->layout, state))
			return false;
		/* What is being awaited has been started. */
		if (state == remote->layout.state_created)
			return chain->frames.count == 1;
		if (!is_delegating(remote, frame, state))
			return true;
		generator = unwrap(remote, awaited_by(remote, frame));
		if (!generator && code->is_asyncio)
			chain->subject =
				remote_reference(remote, frame + remote->layout.frame_locals);
	}
	return true;
}

static enum coroutine_state read_frames(struct remote *remote, struct code_book *book,
					uint64_t coroutine, uint64_t thread_state,
					struct await_chain *chain)
{
	uint64_t generator = unwrap(remote, coroutine);
	uint8_t state;

	if (!generator)
		return coroutine ? COROUTINE_FOREIGN : COROUTINE_FINISHED;
	state = state_of(remote, generator);
	if (is_waiting(&remote->layout, state))
		return follow_awaits(remote, book, generator, chain) ? COROUTINE_SUSPENDED
								     : COROUTINE_UNREADABLE;
	if (state != remote->layout.state_executing)
		return COROUTINE_FINISHED;
	return frames_from(remote, book, thread_state, frame_of(remote, generator), &chain->frames)
		       ? COROUTINE_EXECUTING
		       : COROUTINE_UNREADABLE;
}

void await_chain_read(struct remote *remote, struct code_book *book, uint64_t coroutine,
		      uint64_t thread_state, struct await_chain *chain)
{
	chain->frames.count = 0;
	chain->cut = false;
	chain->subject = 0;
	chain->state = read_frames(remote, book, coroutine, thread_state, chain);
}

bool await_chain_confirm(struct await_chain *chain, const struct await_chain *again)
{
	const struct python_frame *first = chain->frames.items, *second = again->frames.items;
	size_t common = MIN(chain->frames.count, again->frames.count), same = 0;

	if (chain->state != again->state || chain->state == COROUTINE_UNREADABLE)
		return false;
	while (same < common && memcmp(&first[same], &second[same], sizeof(*first)) == 0)
		same++;
	if (chain->state != COROUTINE_EXECUTING)
		return same == chain->frames.count && same == again->frames.count &&
		       chain->subject == again->subject;

	/* A function that has moved on to another line is still the one that was called. */
	chain->frames.count = same + (same < common && first[same].code == second[same].code);
	return chain->frames.count;
}
