/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * From a future to the frames of the task that waits for it: how a pool's thread comes by the
 * labels of the request that it works for. A future knows that task only by a callback, its last.
 */
#include "runtimes/cpython/labels/parts.h"

enum awaited_phase {
	AT_FUTURE,
	AT_CALLBACK,
	AT_COROUTINE,
};

/* No header has the struct of a future, but in every release it starts with these words. */
enum future_word {
	FUTURE_LOOP,
	FUTURE_CALLBACK, /* the first */
	FUTURE_CONTEXT,
	FUTURE_CALLBACKS, /* a list of the others, each in a pair with its context */
	FUTURE_WORDS,
};

static __u64 future_word(const struct label_reader *reader, enum future_word word)
{
	return fetch_word(reader, reader->space->object + reader->python->objects.object_size +
					  word * WORD_SIZE);
}

static int leave_future(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u64 callback, others, count;

	if (space->kind != VALUE_OTHER)
		return FOUND_MOVED;
	look_at_type(reader);
	/* One that is written in Python, as under nest_asyncio, is too small. */
	if (type_field(reader, reader->python->layout.type_basic_size) <
	    objects->object_size + FUTURE_WORDS * WORD_SIZE)
		return FOUND_NOTHING;
	callback = future_word(reader, FUTURE_CALLBACK);
	others = future_word(reader, FUTURE_CALLBACKS);
	if (others)
		come_near(reader, others);
	count = others ? fetch_size(reader, others) : 0;
	if (count) {
		__u64 items = fetch_word(reader, others + objects->list_items);
		__u64 pair = fetch_word(reader, items + (count - 1) * WORD_SIZE);

		callback = fetch_word(reader, pair + objects->tuple_items);
	}
	space->future = space->object;
	space->relay = 0;
	return again_with(reader, callback, AT_CALLBACK);
}

/* A function of asyncio's passes the result on to another future. */
static int follow_relay(const struct label_reader *reader)
{
	struct label_space *space = reader->space;

	if (space->relay >= RELAY_COUNT)
		return FOUND_NOTHING;
	space->search.name =
		tables_of(reader)->rules.relays[at_most(space->relay++, RELAY_COUNT - 1)];
	return enter_closure(reader) ? again_with(reader, space->object, AT_FUTURE) : TURN_AGAIN;
}

/* The fields of a task have moved, but its coroutine has always followed what it waits for. */
static int enter_task(const struct label_reader *reader)
{
	const struct cpython *python = reader->python;
	struct label_space *space = reader->space;
	__u64 size, type, task = fetch_word(reader, space->object + python->objects.wakeup_task);

	/* The callback may be anything, so what can't be read here is no loss. */
	type = read_word(reader->target, task + python->layout.object_type);
	size = read_word(reader->target, type + python->layout.type_basic_size);
	read_object(reader->target, &space->copy, size, task);
	space->owner = task;
	space->next_frame = MAX_NOTED_FRAMES;
	space->frames_left = 0;
	return again_with(reader, word_after(&space->copy, size / WORD_SIZE, space->future),
			  AT_COROUTINE);
}

__u64 coroutine_frame(const struct label_reader *reader, __u64 coroutine)
{
	__u64 at = coroutine + reader->python->layout.generator_frame;

	return reader->python->layout.frame_lasti_unit ? fetch_word(reader, at) : at;
}

/* The top of a coroutine's stack; 0 unless it is suspended. */
static __u64 stack_top(const struct label_reader *reader, __u64 frame)
{
	const struct cpython_layout *layout = &reader->python->layout;
	const struct object_layout *objects = &reader->python->objects;
	__u64 state = layout->frame_lasti_unit ? frame + objects->frame_state
					       : reader->space->object + layout->generator_state;

	if (present(layout->frame_stack_top))
		return fetch_word(reader, frame + layout->frame_stack_top);
	if ((__u8)fetch_word(reader, state) != objects->state_delegating)
		return 0;
	if (present(objects->frame_stack_pointer))
		return fetch_word(reader, frame + objects->frame_stack_pointer);
	return (__u32)fetch_word(reader, frame + objects->frame_stack_depth) * WORD_SIZE +
	       (present(objects->frame_stack) ? fetch_word(reader, frame + objects->frame_stack)
					      : frame + objects->frame_locals);
}

/* The chain starts with its outermost frame, so the noted ones are filled in from their end. */
static int descend(const struct label_reader *reader)
{
	struct label_space *space = reader->space;
	__u64 frame = coroutine_frame(reader, space->object), code, top;
	int site;

	come_near(reader, frame);
	code = fetch_word(reader, frame + reader->python->layout.frame_code) & ~REFERENCE_TAGS;
	top = stack_top(reader, frame);
	if (!top)
		return FOUND_UNREAD;
	space->object =
		fetch_word(reader, top - reader->python->objects.awaited_depth * WORD_SIZE) &
		~REFERENCE_TAGS;
	site = site_at(reader, code);
	if (site < 0 || (site != NO_SITE && !space->next_frame))
		return FOUND_UNREAD;
	if (site == NO_SITE)
		return TURN_AGAIN;
	if (space->next_frame == MAX_NOTED_FRAMES ||
	    !stands_for(&tables_of(reader)->rules,
			noted_at(&reader->space->noted, space->next_frame)->site, site))
		space->next_frame--;
	*noted_at(&reader->space->noted, space->next_frame) = (struct noted_frame){frame, site};
	return TURN_AGAIN;
}

int take_awaited(const struct label_reader *reader)
{
	struct label_space *space = reader->space;

	if (!present(reader->python->objects.wakeup_task))
		return FOUND_NOTHING;
	if (space->phase == AT_FUTURE)
		return leave_future(reader);
	if (space->phase == AT_CALLBACK)
		return space->kind == (__u64)CPYTHON_FUNCTION ? follow_relay(reader)
							      : enter_task(reader);
	if (space->kind == (__u64)CPYTHON_COROUTINE)
		return descend(reader);
	space->frames_left = MAX_NOTED_FRAMES - space->next_frame;
	/* A task is a future too, and one that gather() has started has a waiter of its own. */
	return space->frames_left ? TURN_HANDED_OVER : again_with(reader, space->owner, AT_FUTURE);
}
