/*
 * The tasks of a process's running asyncio loops, and which of them awaits which, whichever runtime
 * holds their objects.
 */
#pragma once

#include "base/addresses.h"
#include "runtime/memory_cache.h"
#include "runtime/suspended.h"

#define MAX_TASKS 100000

struct running_loop {
	uint64_t loop;
	uint64_t thread_state, ident;
};

struct event_loops {
	ARRAY(struct running_loop) running; /* sorted */
	address_list tasks; /* sorted. Some may be finished, or of loops that don't run */
	bool incomplete;    /* there are more than MAX_TASKS, or their list would not hold still */
	uint64_t node_offset; /* the runtime's own */
};

void event_loops_add_task(struct event_loops *loops, uint64_t task);
void event_loops_clear(struct event_loops *loops);

/* All 0 for what is no task. */
struct task_fields {
	uint64_t loop, coroutine, name;
	uint64_t waiter;  /* 0 for None */
	uint64_t context; /* 0 if the runtime reads no labels */
};

enum coroutine_state {
	COROUTINE_UNREADABLE,
	COROUTINE_FOREIGN,   /* compiled by Cython, say: it has no frames */
	COROUTINE_SUSPENDED, /* or not yet started */
	COROUTINE_EXECUTING,
	COROUTINE_FINISHED,
};

/* A coroutine, and all that it awaits. */
struct await_chain {
	enum coroutine_state state;
	python_frames frames; /* from the outermost on */
	bool cut;	      /* there are more than MAX_PYTHON_FRAMES */

	/* The first argument of asyncio's wait(), wait_for() or TaskGroup, if it ends in one. */
	uint64_t subject;

	address_list addresses;	 /* of a suspended one's frames, in the same order */
	struct message findings; /* of the rules for labels */
};

/* Whether the code may be one of those. */
bool asyncio_waits_for_tasks(const struct code_record *code);

struct asyncio_objects {
	void *context;
	struct memory_cache *memory;

	struct task_fields (*read_fields)(void *context, uint64_t task);

	/* A new string, or NULL. */
	char *(*read_name)(void *context, uint64_t name);

	/* Fills an empty chain, and returns its state. */
	enum coroutine_state (*read_chain)(void *context, const struct task_fields *task,
					   const struct running_loop *loop,
					   struct await_chain *chain);

	/* Appends what gather()'s future, a TaskGroup, a list or a set holds. */
	void (*list_members)(void *context, uint64_t object, address_list *members);
};

/* Appends the tasks to the list. */
void asyncio_list_tasks(const struct asyncio_objects *objects, const struct event_loops *loops,
			struct suspended_list *list);
