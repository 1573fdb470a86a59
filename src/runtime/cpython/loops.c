#include "runtime/cpython/loops.h"

#include "base/units.h"

#define MAX_THREAD_STATES 32768
#define MAX_LIST_READINGS 4

static uint64_t loop_of_thread(struct remote *remote, uint64_t thread, pid_t own_pid)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t loop;

	if (present(layout->thread_loop))
		return remote_word(remote, thread + layout->thread_size + layout->thread_loop);
	loop = dict_get(remote, remote_word(remote, thread + layout->thread_dict),
			KEY_RUNNING_LOOP);
	if (object_kind(remote, loop) != KIND_LOOP_HOLDER)
		return loop;

	/* Up to 3.11 a forked child keeps its parent's loop; the PID beside it disowns it. */
	loop += layout->object_size;
	return (pid_t)remote_u32(remote, loop + WORD) == own_pid ? remote_word(remote, loop) : 0;
}

/* A thread whose loop has stopped has None in its place. */
static bool find_loops(struct remote *remote, const object_list *threads, pid_t own_pid,
		       struct loops *loops)
{
	size_t before = loops->running.count;

	array_each(thread, threads) {
		uint64_t loop = loop_of_thread(remote, *thread, own_pid);

		if (object_kind(remote, loop) == KIND_OTHER)
			array_push(&loops->running,
				   (struct running_loop){
					   loop, *thread,
					   remote_word(remote, *thread + remote->core->thread_id)});
	}
	return loops->running.count > before;
}

static void add_task(struct loops *loops, uint64_t task)
{
	if (loops->tasks.count < MAX_TASKS)
		array_push(&loops->tasks, task);
	else
		loops->incomplete = true;
}

/* Up to 3.13 this has all tasks, and after that those of the class written in Python. */
static void read_weak_set(struct remote *remote, uint64_t interpreter, struct loops *loops)
{
	enum key key = remote->runtime->build->minor < 12 ? KEY_ALL_TASKS : KEY_SCHEDULED_TASKS;
	uint64_t module = interpreter_module(remote, interpreter, KEY_ASYNCIO_TASKS);
	uint64_t set = object_attribute(remote, object_attribute(remote, module, key), KEY_DATA);
	autoarray object_list references = {};

	loops->incomplete |= !container_items(remote, set, &references);
	array_each(reference, &references)
		if (object_kind(remote, *reference) == KIND_WEAKREF)
			add_task(loops,
				 remote_word(remote, *reference + remote->layout.weakref_object));
}

/* No header has the struct of a task, so its start is looked for. `offset` keeps the answer. */
static uint64_t task_of_node(struct remote *remote, uint64_t node, uint64_t *offset)
{
	for (uint64_t guess = WORD; !*offset && guess < MAX_TASK_BYTES; guess += WORD)
		if (object_kind(remote, node - guess) == KIND_TASK)
			*offset = guess;
	return *offset ? node - *offset : 0;
}

/* The list is a ring of (next, previous). A node that was taken out of it leads nowhere. */
static bool follow_ring(struct remote *remote, uint64_t head, uint64_t *offset, struct loops *loops)
{
	for (uint64_t last = head, node; (node = remote_word(remote, last)) != head; last = node) {
		if (remote_word(remote, node + WORD) != last)
			return false;
		add_task(loops, task_of_node(remote, node, offset));
		if (loops->tasks.count == MAX_TASKS)
			return remote_word(remote, node) == head;
	}
	return true;
}

/* What a try that broke off has found stays: those are tasks too, and duplicates go later. */
static void read_ring(struct remote *remote, uint64_t head, uint64_t *offset, struct loops *loops)
{
	for (int i = 0; i < MAX_LIST_READINGS; i++) {
		if (follow_ring(remote, head, offset, loops))
			return;
		remote_refresh(remote);
	}
	loops->incomplete = true;
}

static void read_interpreter(struct remote *remote, uint64_t interpreter, pid_t own_pid,
			     struct loops *loops)
{
	const struct object_layout *layout = &remote->layout;
	autoarray object_list threads = {};
	uint64_t offset = 0;

	for (uint64_t thread = remote_word(remote, interpreter + remote->core->interpreter_threads);
	     thread && threads.count < MAX_THREAD_STATES;
	     thread = remote_word(remote, thread + remote->core->thread_next))
		array_push(&threads, thread);
	if (!find_loops(remote, &threads, own_pid, loops))
		return;

	read_weak_set(remote, interpreter, loops);
	if (!present(layout->thread_tasks))
		return;
	/* A task is listed by the thread that made it, or once that ends by the interpreter. */
	array_each(thread, &threads)
		read_ring(remote, *thread + layout->thread_size + layout->thread_tasks, &offset,
			  loops);
	follow_ring(remote, interpreter + layout->interpreter_tasks, &offset, loops);
}

void loops_read(struct remote *remote, pid_t own_pid, struct loops *loops)
{
	uint64_t interpreters[MAX_INTERPRETERS];
	size_t count = remote_interpreters(remote, interpreters);

	for (size_t i = 0; i < count; i++)
		read_interpreter(remote, interpreters[i], own_pid, loops);
	array_sort(&loops->running, address_compare);
	address_list_sort(&loops->tasks);
}

void loops_clear(struct loops *loops)
{
	array_free(&loops->running);
	array_free(&loops->tasks);
}

const struct running_loop *loops_find(const struct loops *loops, uint64_t loop)
{
	if (!loops->running.count)
		return NULL;
	return bsearch(&loop, loops->running.items, loops->running.count,
		       sizeof(*loops->running.items), address_compare);
}
