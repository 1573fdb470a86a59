/* The tasks of a process's running asyncio loops, and which of them awaits which. */
#pragma once

#include "runtime/cpython/frames.h"

#define ASYNCIO_BUDGET (UINT64_C(1) << 26)

enum task_state {
	TASK_WAITING, /* for a future */
	TASK_READY,   /* for its turn */
	TASK_EXECUTING,
};

struct task {
	uint64_t address; /* first, for address_compare() */
	uint64_t ident;	  /* of the thread that runs its loop */
	char *name;
	enum task_state state;
	size_t first_frame, frame_count; /* in the forest's frames, from the outermost on */
	bool cut;			 /* its await chain goes on beyond these */

	struct task *parent; /* the one that awaits it; if several do, one of those */
	bool is_parent;
};

/* Following parents always leads to a task without one. */
struct task_forest {
	ARRAY(struct task) tasks;
	python_frames frames;
	code_records code;

	size_t torn;	 /* tasks that were left out, as they never read the same twice */
	bool incomplete; /* an unknown number were left out */
};

/* Whether this build's tasks can be read. Those of a zeroed one can't. */
bool asyncio_supported(const struct cpython_build *build);

/* Fills a zeroed forest. `own_pid` is the process's PID as it sees it. */
void asyncio_read_tasks(struct target *target, pid_t own_pid, struct task_forest *forest);
void task_forest_clear(struct task_forest *forest);

/* Taking fills a zeroed forest. */
void task_forest_add(struct message *to, const struct task_forest *forest);
void task_forest_take(struct cursor *from, struct task_forest *forest);
