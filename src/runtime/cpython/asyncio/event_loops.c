#include "runtime/cpython/asyncio/event_loops.h"

#include "base/units.h"

#define MAX_THREAD_STATES 32768
#define MAX_LIST_READINGS 4

static uint64_t loop_of_thread(struct target *target, uint64_t thread)
{
	const struct object_layout *objects = target->objects;
	uint64_t loop;

	if (present(objects->thread_loop))
		return read_word(target, thread + objects->thread_size + objects->thread_loop);
	loop = dict_get(target, read_word(target, thread + objects->thread_dict),
			"__asyncio_running_event_loop__");
	if (object_kind(target, loop) != KIND_LOOP_HOLDER)
		return loop;

	/* Up to 3.11 a forked child keeps its parent's loop; the PID beside it disowns it. */
	loop += objects->object_size;
	return (pid_t)read_u32(target, loop + WORD) == target->process->own_pid
		       ? read_word(target, loop)
		       : 0;
}

/* A thread whose loop has stopped has None in its place. */
static bool find_loops(struct target *target, const address_list *threads,
		       struct event_loops *loops)
{
	size_t before = loops->running.count;

	array_each(thread, threads) {
		uint64_t loop = loop_of_thread(target, *thread);

		if (object_kind(target, loop) == KIND_OTHER)
			array_push(&loops->running,
				   (struct running_loop){
					   loop, *thread,
					   read_word(target, *thread + target->layout->thread_id)});
	}
	return loops->running.count > before;
}

/* Up to 3.13 this has all tasks, and after that those of the class written in Python. */
static void read_weak_set(struct target *target, uint64_t interpreter, struct event_loops *loops)
{
	const char *key =
		target->process->build.version.minor < 12 ? "_all_tasks" : "_scheduled_tasks";
	uint64_t module = interpreter_module(target, interpreter, "asyncio.tasks");
	uint64_t set = object_attribute(target, object_attribute(target, module, key), "data");
	autoarray address_list references = {};

	loops->incomplete |= !object_items(target, set, &references);
	array_each(reference, &references)
		if (object_kind(target, *reference) == KIND_WEAKREF)
			event_loops_add_task(
				loops,
				read_word(target, *reference + target->objects->weakref_object));
}

/* No header has the struct of a task, so its start is looked for. */
static uint64_t task_of_node(struct target *target, uint64_t node, struct event_loops *loops)
{
	for (uint64_t guess = WORD; !loops->node_offset && guess < MAX_TASK_BYTES; guess += WORD)
		if (object_kind(target, node - guess) == KIND_TASK)
			loops->node_offset = guess;
	return loops->node_offset ? node - loops->node_offset : 0;
}

/* The list is a ring of (next, previous). A node that was taken out of it leads nowhere. */
static bool follow_ring(struct target *target, uint64_t head, struct event_loops *loops)
{
	for (uint64_t last = head, node; (node = read_word(target, last)) != head; last = node) {
		if (read_word(target, node + WORD) != last)
			return false;
		event_loops_add_task(loops, task_of_node(target, node, loops));
		if (loops->tasks.count == MAX_TASKS)
			return read_word(target, node) == head;
	}
	return true;
}

/* What a try that broke off has found stays: those are tasks too, and duplicates go later. */
static void read_ring(struct target *target, uint64_t head, struct event_loops *loops)
{
	for (int i = 0; i < MAX_LIST_READINGS; i++) {
		if (follow_ring(target, head, loops))
			return;
		memory_cache_refresh(&target->memory);
	}
	loops->incomplete = true;
}

static void read_interpreter(struct target *target, uint64_t interpreter, struct event_loops *loops)
{
	const struct object_layout *objects = target->objects;
	autoarray address_list threads = {};

	read_linked_list(target,
			 read_word(target, interpreter + target->layout->interpreter_threads),
			 target->layout->thread_next, 0, MAX_THREAD_STATES, &threads);
	if (!find_loops(target, &threads, loops))
		return;

	read_weak_set(target, interpreter, loops);
	if (!present(objects->thread_tasks))
		return;
	/* A task is listed by the thread that made it, or once that ends by the interpreter. */
	array_each(thread, &threads)
		read_ring(target, *thread + objects->thread_size + objects->thread_tasks, loops);
	follow_ring(target, interpreter + objects->interpreter_tasks, loops);
}

void event_loops_read(struct target *target, struct event_loops *loops)
{
	autoarray address_list interpreters = {};

	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		read_interpreter(target, *interpreter, loops);
	array_sort(&loops->running, address_compare);
	address_list_sort(&loops->tasks);
}
