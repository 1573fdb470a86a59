#include "runtime/cpython/asyncio/tasks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/text.h"
#include "base/units.h"
#include "runtime/cpython/asyncio/await_chain.h"
#include "runtime/cpython/asyncio/event_loops.h"

#define MAX_READINGS 5
#define MAX_WAITS (1 << 20)
#define MAX_NESTING 16

struct fields {
	uint64_t loop, waiter, coroutine, name;
};

/* A task awaits another. Addresses are reused at once, so the other's name is part of who it is. */
struct task_wait {
	size_t waiter;
	uint64_t awaited, name_hash;
};

struct reader {
	struct target *target;
	struct code_cache *code;
	struct suspended_list *list;
	bool list_is_full;
	size_t first;	   /* the index there of the first task */
	address_list kept; /* the tasks from that one on, which are sorted */
	struct event_loops loops;
	uint64_t context_offset; /* in a task written in C */
	struct await_chain chain, again;
	ARRAY(struct task_wait) waits;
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

/* All 0 if it is no task. */
static struct fields read_fields(struct reader *reader, uint64_t task)
{
	struct target *target = reader->target;
	enum object_kind kind = object_kind(target, task);
	uint64_t context;

	if (kind == KIND_PYTHON_TASK)
		return (struct fields){object_attribute(target, task, "_loop"),
				       object_attribute(target, task, "_fut_waiter"),
				       object_attribute(target, task, "_coro"),
				       object_attribute(target, task, "_name")};
	if (kind == KIND_TASK && !reader->context_offset)
		reader->context_offset = find_context(target, task);
	if (kind != KIND_TASK || !reader->context_offset)
		return (struct fields){};

	context = task + reader->context_offset;
	return (struct fields){read_word(target, task + target->objects->object_size),
			       read_word(target, context - 3 * WORD),
			       read_word(target, context - 2 * WORD),
			       read_word(target, context - WORD)};
}

/* From 3.12 a task that was given no name has only its number until somebody asks. */
static char *read_name(struct target *target, uint64_t name)
{
	uint64_t number;

	return object_number(target, name, &number) ? xasprintf("Task-%" PRIu64, number)
						    : object_text(target, name);
}

static uint64_t hash_name(const char *name)
{
	return XXH3_64bits(name, strlen(name));
}

/* Notes the tasks that the next task to be kept waits for by waiting for this object. */
static void note_waits(struct reader *reader, uint64_t object, int nesting)
{
	struct target *target = reader->target;
	enum object_kind kind = object_kind(target, object);
	autofree char *name = read_name(target, read_fields(reader, object).name);
	autoarray address_list items = {};

	if (reader->waits.count == MAX_WAITS || nesting == MAX_NESTING)
		return;
	if (name)
		array_push(&reader->waits,
			   (struct task_wait){reader->kept.count, object, hash_name(name)});
	if (kind == KIND_GATHERING || kind == KIND_TASK_GROUP)
		object = object_attribute(target, object,
					  kind == KIND_GATHERING ? "_children" : "_tasks");
	object_items(target, object, &items);
	array_each(item, &items)
		note_waits(reader, *item, nesting + 1);
}

/* asyncio's own names, Task-1 and so on, would keep the stacks of like tasks from merging. */
static char *marker_for(const char *name)
{
	const char *number = text_after(name, "Task-");
	bool is_named = *name && (!number || number[strspn(number, DIGITS)]);

	return is_named ? xasprintf("[task %s]", name) : xstrdup("[task]");
}

static bool keep(struct reader *reader, uint64_t ident, const char *name, uint64_t waiter)
{
	const struct await_chain *chain = &reader->chain;
	autofree char *marker = marker_for(name);
	struct suspended_stack task = {ident, STATE_SLEEPING, .is_cut = chain->cut};

	if (chain->state == COROUTINE_EXECUTING)
		task.state = STATE_RUNNING;
	else if (object_kind(reader->target, waiter) <= KIND_NONE)
		task.state = STATE_RUNNABLE;
	return suspended_list_add(reader->list, task, name, marker, &chain->frames);
}

/* The only sign that a foreign coroutine has finished is that it waits for nothing. */
static bool is_finished(struct reader *reader, const struct fields *fields)
{
	return reader->chain.state == COROUTINE_FINISHED ||
	       (reader->chain.state == COROUTINE_FOREIGN &&
		object_kind(reader->target, fields->waiter) <= KIND_NONE);
}

/* Reads a task twice. False if it should be tried again. */
static bool try_task(struct reader *reader, uint64_t address)
{
	struct target *target = reader->target;
	struct fields fields = read_fields(reader, address), again;
	const struct running_loop *loop =
		array_find(&reader->loops.running, &fields.loop, address_compare);
	autofree char *name = NULL, *name_again = NULL;
	size_t waits = reader->waits.count;

	if (!loop)
		return true;
	await_chain_read(target, reader->code, fields.coroutine, loop->thread_state,
			 &reader->chain);
	if (is_finished(reader, &fields))
		return true;
	name = read_name(target, fields.name);

	target_refresh(target);
	again = read_fields(reader, address);
	await_chain_read(target, reader->code, again.coroutine, loop->thread_state, &reader->again);
	name_again = read_name(target, again.name);
	if (!name || !name_again || strcmp(name, name_again) != 0 ||
	    fields.coroutine != again.coroutine || fields.waiter != again.waiter ||
	    !await_chain_confirm(&reader->chain, &reader->again))
		return false;

	/* These may take long to read, and belong to the chain only if the task is still there. */
	note_waits(reader, fields.waiter, 0);
	note_waits(reader, reader->chain.subject, 0);
	if (reader->waits.count > waits) {
		target_refresh(target);
		if (read_fields(reader, address).waiter != fields.waiter) {
			reader->waits.count = waits;
			return false;
		}
	}
	reader->list_is_full = !keep(reader, loop->ident, name, fields.waiter);
	if (reader->list_is_full)
		reader->waits.count = waits;
	else
		array_push(&reader->kept, address);
	return true;
}

static void read_task(struct reader *reader, uint64_t address)
{
	for (int i = 0; i < MAX_READINGS; i++) {
		if (try_task(reader, address))
			return;
		target_refresh(reader->target);
	}
	reader->list->torn++;
}

static void link_tasks(struct reader *reader)
{
	const address_list *kept = &reader->kept;
	struct suspended_list *list = reader->list;

	array_each(wait, &reader->waits) {
		size_t rank = address_list_rank(kept, wait->awaited), at = reader->first + rank;

		if (rank < kept->count && kept->items[rank] == wait->awaited &&
		    hash_name(suspended_list_text(list, list->stacks.items[at].name)) ==
			    wait->name_hash)
			suspended_list_link(list, reader->first + wait->waiter, at);
	}
}

void asyncio_read_tasks(struct target *target, struct code_cache *code, struct suspended_list *list)
{
	struct reader reader = {target, code, list, .first = list->stacks.count};

	event_loops_read(target, &reader.loops);
	array_each(task, &reader.loops.tasks)
		if (!reader.list_is_full)
			read_task(&reader, *task);
	link_tasks(&reader);
	list->incomplete |= reader.loops.incomplete;

	array_free(&reader.kept);
	event_loops_clear(&reader.loops);
	array_free(&reader.chain.frames);
	array_free(&reader.again.frames);
	array_free(&reader.waits);
}
