#include "runtime/cpython/asyncio/tasks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/units.h"
#include "runtime/cpython/asyncio/await_chain.h"
#include "runtime/cpython/asyncio/event_loops.h"
#include "runtime/cpython/labels.h"

struct reader {
	struct target *target;
	struct code_cache *code;
	uint64_t context_offset; /* in a task written in C */
};

bool asyncio_supported(const struct cpython_build *build)
{
	return present(build->objects.thread_size);
}

/*
 * No header has the struct of a task, and patch releases have moved its fields. But in all of them
 * the waiter, the coroutine, the name and the context follow each other, and no other context
 * follows a name.
 */
static uint64_t find_context(struct target *target, uint64_t task)
{
	uint64_t size =
		read_word(target, object_type(target, task) + target->layout->type_basic_size);

	for (uint64_t at = target->objects->object_size + 4 * WORD; at < MIN(size, MAX_TASK_BYTES);
	     at += WORD) {
		enum object_kind name = object_kind(target, read_word(target, task + at - WORD));

		if ((name == KIND_STR || name == KIND_INT) &&
		    object_kind(target, read_word(target, task + at)) == KIND_CONTEXT)
			return at;
	}
	return 0;
}

static uint64_t unless_none(struct target *target, uint64_t object)
{
	return object_kind(target, object) > KIND_NONE ? object : 0;
}

static struct task_fields read_fields(void *opaque, uint64_t task)
{
	struct reader *reader = opaque;
	struct target *target = reader->target;
	enum object_kind kind = object_kind(target, task);
	uint64_t context;

	if (kind == KIND_PYTHON_TASK)
		return (struct task_fields){
			object_attribute(target, task, "_loop"),
			object_attribute(target, task, "_coro"),
			object_attribute(target, task, "_name"),
			unless_none(target, object_attribute(target, task, "_fut_waiter")),
			object_attribute(target, task, "_context")};
	if (kind == KIND_TASK && !reader->context_offset)
		reader->context_offset = find_context(target, task);
	if (kind != KIND_TASK || !reader->context_offset)
		return (struct task_fields){};
	context = task + reader->context_offset;
	return (struct task_fields){read_word(target, task + target->objects->object_size),
				    read_word(target, context - 2 * WORD),
				    read_word(target, context - WORD),
				    unless_none(target, read_word(target, context - 3 * WORD)),
				    read_word(target, context)};
}

/* From 3.12 a task that was given no name has only its number until somebody asks. */
static char *read_name(void *opaque, uint64_t name)
{
	struct target *target = ((struct reader *)opaque)->target;
	uint64_t number;

	return object_number(target, name, &number) ? xasprintf("Task-%" PRIu64, number)
						    : object_text(target, name);
}

static enum coroutine_state read_chain(void *opaque, const struct task_fields *task,
				       const struct running_loop *loop, struct await_chain *chain)
{
	struct reader *reader = opaque;
	enum coroutine_state state = await_chain_read(reader->target, reader->code, task->coroutine,
						      loop->thread_state, chain);

	if (state == COROUTINE_EXECUTING)
		labels_of_thread(reader->target, loop->thread_state, &chain->findings);
	else
		labels_of_frames(reader->target, &chain->addresses, task->context,
				 &chain->findings);
	return state;
}

static void list_members(void *opaque, uint64_t object, address_list *members)
{
	struct target *target = ((struct reader *)opaque)->target;
	enum object_kind kind = object_kind(target, object);

	if (kind == KIND_GATHERING || kind == KIND_TASK_GROUP)
		object = object_attribute(target, object,
					  kind == KIND_GATHERING ? "_children" : "_tasks");
	object_items(target, object, members);
}

void asyncio_read_tasks(struct target *target, struct code_cache *code, struct suspended_list *list)
{
	struct reader reader = {target, .code = code};
	struct asyncio_objects objects = {&reader,   &target->memory, read_fields,
					  read_name, read_chain,      list_members};
	cleanup(event_loops_clear) struct event_loops loops = {};

	event_loops_read(target, &loops);
	asyncio_list_tasks(&objects, &loops, list);
}
