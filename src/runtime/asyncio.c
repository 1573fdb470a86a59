#include "runtime/asyncio.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/text.h"

#define MAX_READINGS 5
#define MAX_WAITS (1 << 20)
#define MAX_NESTING 16

/* A task awaits another. Addresses are reused at once, so the other's name is part of who it is. */
struct task_wait {
	size_t waiter;
	uint64_t awaited, name_hash;
};

struct reader {
	const struct asyncio_objects *objects;
	const struct event_loops *loops;
	struct suspended_list *list;
	bool list_is_full;
	size_t first;	   /* the index there of the first task */
	address_list kept; /* the tasks from that one on, which are sorted */
	struct await_chain chain, again;
	ARRAY(struct task_wait) waits;
};

void event_loops_add_task(struct event_loops *loops, uint64_t task)
{
	if (loops->tasks.count < MAX_TASKS)
		array_push(&loops->tasks, task);
	else
		loops->incomplete = true;
}

void event_loops_clear(struct event_loops *loops)
{
	array_free(&loops->running);
	array_free(&loops->tasks);
}

bool asyncio_waits_for_tasks(const struct code_record *code)
{
	return code_file_ends_with(code, "asyncio/tasks.py") ||
	       code_file_ends_with(code, "asyncio/taskgroups.py");
}

static void chain_clear(struct await_chain *chain)
{
	array_free(&chain->frames);
	array_free(&chain->addresses);
	array_free(&chain->findings);
}

static void read_chain(const struct asyncio_objects *objects, const struct task_fields *task,
		       const struct running_loop *loop, struct await_chain *chain)
{
	chain->frames.count = chain->addresses.count = chain->findings.count = 0;
	chain->cut = false;
	chain->subject = 0;
	chain->state = objects->read_chain(objects->context, task, loop, chain);
}

/*
 * Whether a second reading bears out the first. An executing chain never holds still at its leaf,
 * so it is shortened to the part that did.
 */
static bool chain_confirm(struct await_chain *chain, const struct await_chain *again)
{
	const struct python_frame *first = chain->frames.items, *second = again->frames.items;
	size_t common = MIN(chain->frames.count, again->frames.count), same = 0;

	if (chain->state != again->state || chain->state == COROUTINE_UNREADABLE)
		return false;
	while (same < common && memcmp(&first[same], &second[same], sizeof(*first)) == 0)
		same++;
	if (chain->state != COROUTINE_EXECUTING)
		return same == chain->frames.count && same == again->frames.count &&
		       chain->subject == again->subject &&
		       message_equals(&chain->findings, &again->findings);
	if (!message_equals(&chain->findings, &again->findings))
		chain->findings.count = 0;

	/* A function that has moved on to another line is still the one that was called. */
	chain->frames.count = same + (same < common && first[same].code == second[same].code);
	return chain->frames.count;
}

static uint64_t hash_name(const char *name)
{
	return XXH3_64bits(name, strlen(name));
}

/* Notes the tasks that the next task to be kept waits for by waiting for this object. */
static void note_waits(struct reader *reader, uint64_t object, int nesting)
{
	const struct asyncio_objects *objects = reader->objects;
	autofree char *name = objects->read_name(
		objects->context, objects->read_fields(objects->context, object).name);
	autoarray address_list items = {};

	if (reader->waits.count == MAX_WAITS || nesting == MAX_NESTING)
		return;
	if (name)
		array_push(&reader->waits,
			   (struct task_wait){reader->kept.count, object, hash_name(name)});
	objects->list_members(objects->context, object, &items);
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
	else if (!waiter)
		task.state = STATE_RUNNABLE;
	if (!suspended_list_add(reader->list, task, name, marker, &chain->frames))
		return false;
	suspended_list_label(reader->list, &chain->findings);
	return true;
}

/* The only sign that a foreign coroutine has finished is that it waits for nothing. */
static bool is_finished(struct reader *reader, const struct task_fields *fields)
{
	return reader->chain.state == COROUTINE_FINISHED ||
	       (reader->chain.state == COROUTINE_FOREIGN && !fields->waiter);
}

/* Reads a task twice. False if it should be tried again. */
static bool try_task(struct reader *reader, uint64_t address)
{
	const struct asyncio_objects *objects = reader->objects;
	struct task_fields fields = objects->read_fields(objects->context, address), again;
	const struct running_loop *loop =
		array_find(&reader->loops->running, &fields.loop, address_compare);
	autofree char *name = NULL, *name_again = NULL;
	size_t waits = reader->waits.count;

	if (!loop)
		return true;
	read_chain(objects, &fields, loop, &reader->chain);
	if (is_finished(reader, &fields))
		return true;
	name = objects->read_name(objects->context, fields.name);

	memory_cache_refresh(objects->memory);
	again = objects->read_fields(objects->context, address);
	read_chain(objects, &again, loop, &reader->again);
	name_again = objects->read_name(objects->context, again.name);
	if (!name || !name_again || strcmp(name, name_again) != 0 ||
	    fields.coroutine != again.coroutine || fields.waiter != again.waiter ||
	    !chain_confirm(&reader->chain, &reader->again))
		return false;

	/* These may take long to read, and belong to the chain only if the task is still there. */
	note_waits(reader, fields.waiter, 0);
	note_waits(reader, reader->chain.subject, 0);
	if (reader->waits.count > waits) {
		memory_cache_refresh(objects->memory);
		if (objects->read_fields(objects->context, address).waiter != fields.waiter) {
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
		memory_cache_refresh(reader->objects->memory);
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

void asyncio_list_tasks(const struct asyncio_objects *objects, const struct event_loops *loops,
			struct suspended_list *list)
{
	struct reader reader = {objects, loops, list, .first = list->stacks.count};

	array_each(task, &loops->tasks)
		if (!reader.list_is_full)
			read_task(&reader, *task);
	link_tasks(&reader);
	list->incomplete |= loops->incomplete;

	array_free(&reader.kept);
	chain_clear(&reader.chain);
	chain_clear(&reader.again);
	array_free(&reader.waits);
}
