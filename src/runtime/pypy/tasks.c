/* asyncio's tasks in PyPy, where all of asyncio is written in Python. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/units.h"
#include "runtime/asyncio.h"
#include "runtime/pypy/description.h"
#include "runtime/pypy/queries.h"

#define MAX_CODE_BYTES MIB(32)
#define MAX_LISTINGS 4

/* Of the newest tasks: in the first pass after a listing, and in the last. */
#define MAX_CATCH_UP 4096
#define MIN_CATCH_UP 16
#define CATCH_UP_RATIO 4

/* In place of a name: before Python 3.8 a task has none. */
#define NO_NAME 1

struct known_code {
	uint64_t id;
	bool is_hidden;
	bool waits_for_tasks; /* by a future of its own, for those in its first argument */
	bool is_futures;
};

struct reader {
	struct heap *heap;
	struct suspended_list *list;
	struct event_loops loops;

	struct interner code_keys; /* numbered like `code` */
	ARRAY(struct known_code) code;
};

/*
 * A forked child keeps its parent's loops; the PID beside each disowns it. Only a loop that is
 * derived from asyncio's own says which thread runs it.
 */
static void find_loops(struct heap *heap, struct event_loops *loops)
{
	uint64_t local = heap_global(heap, "asyncio.events", "_running_loop");
	struct entries threads = heap_table(heap, heap_get(heap, local, TYPE_LOCAL, LOCAL_DICTS));

	each_entry(entry, threads, heap) {
		uint64_t pair =
			heap_attribute(heap, heap_reference(heap, entry + WORD), "loop_pid");
		uint64_t loop = heap_get(heap, pair, TYPE_PAIR, PAIR_FIRST);
		uint64_t pid = heap_number(heap, heap_get(heap, pair, TYPE_PAIR, PAIR_SECOND));
		uint64_t ident = heap_number_attribute(heap, loop, "_thread_id");

		if (pid != (uint64_t)heap->process->own_pid)
			continue;
		if (ident)
			array_push(&loops->running, (struct running_loop){loop, .ident = ident});
		else
			loops->incomplete = true;
	}
	array_sort(&loops->running, address_compare);
}

static bool is_in_file(const struct pypy_process *process, uint64_t address)
{
	return address - process->bias < process->build.end;
}

/* False unless it is a coroutine or a generator, or drives one. One that has ended gives 0. */
static bool find_frame(struct heap *heap, uint64_t object, uint64_t *frame)
{
	enum heap_type type = heap_type(heap, object);

	if (type == TYPE_WRAPPER || type == TYPE_ASEND || type == TYPE_ATHROW) {
		object = heap_get(heap, object, type,
				  type == TYPE_WRAPPER ? WRAPPER_COROUTINE : ASEND_GENERATOR);
		type = heap_type(heap, object);
	}
	if (type != TYPE_COROUTINE && type != TYPE_GENERATOR && type != TYPE_ASYNC_GENERATOR)
		return false;
	*frame = heap_get(heap, object, type, GENERATOR_FRAME);
	return true;
}

/* Those stay in asyncio's set until a major collection, and may far outnumber the others. */
static bool has_finished(struct heap *heap, uint64_t task)
{
	uint64_t frame;

	return find_frame(heap, heap_attribute(heap, task, "_coro"), &frame) && !frame;
}

/* The weak references of asyncio's set, oldest first. */
static struct entries task_references(struct heap *heap)
{
	uint64_t all = heap_global(heap, "asyncio.tasks", "_all_tasks")
			       ?: heap_global(heap, "asyncio.tasks", "_scheduled_tasks");

	heap->memory.failures += !all;
	return heap_entries(heap, heap_attribute(heap, all, "data"));
}

/* False if some have slipped away. A deleted key leaves a dummy, which is in the file. */
static bool add_tasks(struct heap *heap, struct entries references, struct event_loops *loops)
{
	bool whole = true;

	each_entry(entry, references, heap) {
		uint64_t reference = heap_reference(heap, entry);
		uint64_t link = heap_get(heap, reference, TYPE_WEAKREF, WEAKREF_LINK);
		uint64_t task = link ? heap_reference(heap, link + RPYTHON_WEAK_TARGET) : 0;

		if (task && !has_finished(heap, task))
			event_loops_add_task(loops, task);
		whole &= link || is_in_file(heap->process, reference);
	}
	return whole;
}

/*
 * Passing over the finished tasks can take longer than a short one lives, so ever briefer passes
 * add those that were made meanwhile. An entry only ever moves towards the start.
 */
static void catch_up(struct heap *heap, uint64_t seen, struct event_loops *loops)
{
	for (uint64_t most = MAX_CATCH_UP; most >= MIN_CATCH_UP; most /= CATCH_UP_RATIO) {
		struct entries newest;
		uint64_t count;

		memory_cache_refresh(&heap->memory);
		newest = task_references(heap);
		count = newest.count;
		if (count <= seen)
			return;
		newest.count = MIN(count - seen, most);
		newest.first += (count - newest.count) * newest.size;
		add_tasks(heap, newest, loops);
		seen = count;
	}
}

/* False if some may be missing. */
static bool find_tasks(struct heap *heap, struct event_loops *loops)
{
	uint64_t failures = heap->memory.failures;
	struct entries references = task_references(heap);
	bool whole;

	loops->tasks.count = 0;
	whole = add_tasks(heap, references, loops) && heap->memory.failures == failures;
	catch_up(heap, references.count, loops);
	address_list_sort(&loops->tasks);
	return whole;
}

static struct task_fields read_fields(void *context, uint64_t address)
{
	struct reader *reader = context;
	struct heap *heap = reader->heap;
	uint64_t task = heap_object(heap, address);
	uint64_t coroutine = heap_attribute(heap, task, "_coro"), waiter;

	/* One that was listed has moved and left no trace. It will count as unreadable. */
	if (!coroutine && array_find(&reader->loops.tasks, &address, address_compare))
		return (struct task_fields){.loop = reader->loops.running.items->loop};
	if (!coroutine)
		return (struct task_fields){};
	waiter = heap_attribute(heap, task, "_fut_waiter");
	return (struct task_fields){heap_attribute(heap, task, "_loop"), coroutine,
				    heap_attribute(heap, task, "_name") ?: NO_NAME,
				    .waiter = heap_type(heap, waiter) == TYPE_NONE ? 0 : waiter};
}

static char *read_name(void *context, uint64_t name)
{
	const struct reader *reader = context;

	return name == NO_NAME ? xstrdup("") : heap_text(reader->heap, name);
}

static void list_members(void *context, uint64_t object, address_list *members)
{
	struct heap *heap = ((struct reader *)context)->heap;
	uint64_t holder = heap_attribute(heap, object, "_children")
				  ?: heap_attribute(heap, object, "_tasks") ?: object;
	enum heap_type type = heap_type(heap, holder);
	struct entries entries = type == TYPE_LIST || type == TYPE_SET ? heap_entries(heap, holder)
								       : (struct entries){};

	each_entry(entry, entries, heap)
		array_push(members, heap_reference(heap, entry));
}

static int read_bytes(void *memory, uint64_t address, void *out, size_t size)
{
	return memory_cache_read(memory, out, size, address) ? 0 : -EFAULT;
}

static bool describe(struct reader *reader, uint64_t code, struct known_code *ret)
{
	struct heap *heap = reader->heap;
	const struct process_memory memory = {read_bytes, &heap->memory};
	autoarray struct message record = {};
	const struct code_record *head;

	if (reader->list->code.count > MAX_CODE_BYTES ||
	    !pypy_describe_code(&memory, &heap->process->build, code, 0, &record))
		return false;
	head = (const struct code_record *)record.items;
	*ret = (struct known_code){head->id, head->first_line == HIDDEN_CODE,
				   asyncio_waits_for_tasks(head),
				   code_file_ends_with(head, "asyncio/futures.py")};
	message_add_array(&reader->list->code, &record);
	return true;
}

/* No two code objects have the same id at the same address, for as long as a query lasts. */
static const struct known_code *find_code(struct reader *reader, uint64_t code)
{
	const struct pypy *pypy = &reader->heap->process->build;
	uint64_t key[] = {code, heap_word(reader->heap, code + pypy->code_id)};
	struct known_code known;
	uint32_t index;

	if ((uint32_t)heap_word(reader->heap, code) != pypy->code_type)
		return NULL;
	if (!interner_find(&reader->code_keys, key, sizeof(key), &index)) {
		if (!describe(reader, code, &known))
			return NULL;
		index = interner_add(&reader->code_keys, key, sizeof(key));
		array_push(&reader->code, known);
	}
	return &reader->code.items[index];
}

static bool add_frame(struct reader *reader, uint64_t frame, struct await_chain *chain)
{
	struct heap *heap = reader->heap;
	const struct known_code *code =
		find_code(reader, heap_get(heap, frame, TYPE_FRAME, FRAME_CODE));
	uint64_t instruction =
		heap_word(heap, frame + heap->process->layout.fields[FRAME_INSTRUCTION]);

	if (!code)
		return false;
	if (!code->is_hidden)
		array_push(&chain->frames,
			   (struct python_frame){.code = code->id,
						 .instruction = (int32_t)instruction});
	if (code->waits_for_tasks)
		chain->subject =
			heap_item(heap, heap_get(heap, frame, TYPE_FRAME, FRAME_LOCALS), 0);
	else if (!code->is_futures)
		chain->subject = 0;
	return true;
}

/* Compiled code needn't set a coroutine's own flag, but it does have to tell asyncio. */
static bool is_executing(struct heap *heap, const struct task_fields *task)
{
	struct entries current = {};

	if (!task->waiter)
		current = heap_entries(heap, heap_global(heap, "asyncio.tasks", "_current_tasks"));
	each_entry(entry, current, heap)
		if (heap_attribute(heap, heap_reference(heap, entry + WORD), "_coro") ==
		    task->coroutine)
			return true;
	return false;
}

static enum coroutine_state read_chain(void *context, const struct task_fields *task,
				       const struct running_loop *loop, struct await_chain *chain)
{
	struct reader *reader = context;
	struct heap *heap = reader->heap;
	uint64_t frame;

	(void)loop;
	if (!find_frame(heap, task->coroutine, &frame))
		return task->coroutine ? COROUTINE_FOREIGN : COROUTINE_UNREADABLE;
	if (!frame)
		return COROUTINE_FINISHED;
	if (!add_frame(reader, frame, chain))
		return COROUTINE_UNREADABLE;

	/* Compiled code keeps the rest in registers. */
	if (is_executing(heap, task)) {
		array_each(outermost, &chain->frames)
			outermost->instruction = NO_INSTRUCTION;
		chain->subject = 0;
		return COROUTINE_EXECUTING;
	}
	for (size_t depth = 1;
	     find_frame(heap, heap_get(heap, frame, TYPE_FRAME, FRAME_DELEGATE), &frame); depth++) {
		chain->cut = depth == MAX_PYTHON_FRAMES;
		if (chain->cut)
			break;
		if (!add_frame(reader, frame, chain))
			return COROUTINE_UNREADABLE;
	}
	return COROUTINE_SUSPENDED;
}

void pypy_read_tasks(struct heap *heap, struct suspended_list *list)
{
	struct reader reader = {heap, .list = list};
	struct asyncio_objects objects = {&reader,   &heap->memory, read_fields,
					  read_name, read_chain,    list_members};
	bool whole = false;

	find_loops(heap, &reader.loops);
	for (int i = 0; reader.loops.running.count && i < MAX_LISTINGS && !whole; i++) {
		memory_cache_refresh(&heap->memory);
		whole = find_tasks(heap, &reader.loops);
	}
	reader.loops.incomplete |= reader.loops.running.count && !whole;
	asyncio_list_tasks(&objects, &reader.loops, list);

	event_loops_clear(&reader.loops);
	interner_clear(&reader.code_keys);
	array_free(&reader.code);
}
