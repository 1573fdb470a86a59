#include "runtime/cpython/asyncio/tasks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/units.h"
#include "runtime/cpython/asyncio/await_chain.h"
#include "runtime/cpython/asyncio/event_loops.h"

#define MAX_READINGS 5
#define MAX_FRAMES (1 << 22)
#define MAX_WAITS (1 << 20)
#define MAX_NESTING 16

struct fields {
	uint64_t loop, waiter, coroutine, name;
};

/* A task awaits another. Addresses are reused at once, so the other's name is part of who it is. */
struct task_wait {
	size_t parent;
	uint64_t child, name_hash;
};

struct reader {
	struct target *target;
	struct task_forest *forest;
	struct event_loops loops;
	struct code_cache code;
	uint64_t context_offset; /* in a task written in C */
	struct await_chain chain, again;
	ARRAY(struct task_wait) waits;
};

bool asyncio_supported(const struct cpython_build *build)
{
	return build->version.major && present(build->objects.thread_size);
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

/* Notes the tasks that the next task of the forest waits for by waiting for this object. */
static void note_waits(struct reader *reader, uint64_t object, int nesting)
{
	struct target *target = reader->target;
	enum object_kind kind = object_kind(target, object);
	autofree char *name = read_name(target, read_fields(reader, object).name);
	autoarray address_list items = {};

	if (reader->waits.count == MAX_WAITS || nesting == MAX_NESTING)
		return;
	if (name)
		array_push(&reader->waits, (struct task_wait){reader->forest->tasks.count, object,
							      hash_name(name)});
	if (kind == KIND_GATHERING || kind == KIND_TASK_GROUP)
		object = object_attribute(target, object,
					  kind == KIND_GATHERING ? "_children" : "_tasks");
	object_items(target, object, &items);
	array_each(item, &items)
		note_waits(reader, *item, nesting + 1);
}

static void keep(struct reader *reader, struct task task, uint64_t waiter)
{
	const struct await_chain *chain = &reader->chain;
	struct task_forest *forest = reader->forest;

	if (chain->state == COROUTINE_EXECUTING)
		task.state = TASK_EXECUTING;
	else if (object_kind(reader->target, waiter) <= KIND_NONE)
		task.state = TASK_READY;
	task.first_frame = forest->frames.count;
	task.frame_count = chain->frames.count;
	task.cut = chain->cut;
	array_each(frame, &chain->frames)
		array_push(&forest->frames, *frame);
	array_push(&forest->tasks, task);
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
	const struct running_loop *loop = event_loops_find(&reader->loops, fields.loop);
	autofree char *name = NULL, *name_again = NULL;
	size_t waits = reader->waits.count;

	if (!loop)
		return true;
	await_chain_read(target, &reader->code, fields.coroutine, loop->thread_state,
			 &reader->chain);
	if (is_finished(reader, &fields))
		return true;
	name = read_name(target, fields.name);

	target_refresh(target);
	again = read_fields(reader, address);
	await_chain_read(target, &reader->code, again.coroutine, loop->thread_state,
			 &reader->again);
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
	keep(reader,
	     (struct task){.address = address, .ident = loop->ident, .name = TAKE_PTR(name)},
	     fields.waiter);
	return true;
}

static void read_task(struct reader *reader, uint64_t address)
{
	for (int i = 0; i < MAX_READINGS; i++) {
		if (try_task(reader, address))
			return;
		target_refresh(reader->target);
	}
	reader->forest->torn++;
}

/* Tasks that are deadlocked await each other in a ring. `roots` finds the top of a tree quickly. */
static size_t root_of(size_t *roots, size_t index)
{
	while (roots[index] != index)
		index = roots[index] = roots[roots[index]];
	return index;
}

static void link_tasks(struct reader *reader)
{
	struct task *tasks = reader->forest->tasks.items;
	size_t count = reader->forest->tasks.count;
	autofree size_t *roots = xcalloc(count, sizeof(*roots));

	for (size_t i = 0; i < count; i++)
		roots[i] = i;
	array_each(wait, &reader->waits) {
		struct task *child =
			bsearch(&wait->child, tasks, count, sizeof(*tasks), address_compare);

		if (!child || child->parent || hash_name(child->name) != wait->name_hash ||
		    &tasks[root_of(roots, wait->parent)] == child)
			continue;
		child->parent = &tasks[wait->parent];
		child->parent->is_parent = true;
		roots[child - tasks] = wait->parent;
	}
}

void asyncio_read_tasks(struct target *target, pid_t own_pid, struct task_forest *forest)
{
	struct reader reader = {.target = target, .forest = forest};

	event_loops_read(target, own_pid, &reader.loops);
	array_each(task, &reader.loops.tasks)
		if (forest->frames.count < MAX_FRAMES)
			read_task(&reader, *task);
	link_tasks(&reader);
	forest->incomplete = reader.loops.incomplete || forest->frames.count >= MAX_FRAMES ||
			     out_of_budget(target);
	forest->code = reader.code.records;

	interner_clear(&reader.code.keys);
	event_loops_clear(&reader.loops);
	array_free(&reader.chain.frames);
	array_free(&reader.again.frames);
	array_free(&reader.waits);
}

void task_forest_clear(struct task_forest *forest)
{
	array_each(task, &forest->tasks)
		free(task->name);
	array_free(&forest->tasks);
	array_free(&forest->frames);
	array_each(record, &forest->code)
		array_free(record);
	array_free(&forest->code);
}

void task_forest_add(struct message *to, const struct task_forest *forest)
{
	message_add(to, forest->torn);
	message_add(to, forest->incomplete);
	message_add_array(to, &forest->frames);
	message_add_array(to, &forest->tasks);
	array_each(task, &forest->tasks) {
		ptrdiff_t parent = task->parent ? task->parent - forest->tasks.items : -1;

		message_add(to, parent);
		message_add_string(to, task->name);
	}
	message_add_array(to, &forest->code);
	array_each(record, &forest->code)
		message_add_array(to, record);
}

void task_forest_take(struct cursor *from, struct task_forest *forest)
{
	message_take(from, forest->torn);
	message_take(from, forest->incomplete);
	message_take_array(from, &forest->frames);
	message_take_array(from, &forest->tasks);
	array_each(task, &forest->tasks) {
		ptrdiff_t parent = -1;
		const char *name;

		message_take(from, parent);
		name = message_take_string(from);
		task->parent = parent < 0 ? NULL : &forest->tasks.items[parent];
		task->name = name ? xstrdup(name) : NULL;
	}
	message_take_array(from, &forest->code);
	array_each(record, &forest->code) {
		*record = (struct message){};
		message_take_array(from, record);
	}
}
