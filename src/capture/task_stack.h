/* From a forest of tasks to their stacks in a profile. */
#pragma once

#include "runtime/code.h"
#include "runtime/cpython/asyncio/tasks.h"

struct task_stacks;

struct task_stacks *task_stacks_new(const struct task_forest *forest, struct code_table *code,
				    struct profile *profile);
void task_stacks_free(struct task_stacks *stacks);
DEFINE_CLEANUP(struct task_stacks *, task_stacks_free);

/* The task's name. With `unique`, one that has been given out before gets a number. */
string_id task_label(struct task_stacks *stacks, const struct task *task, bool unique);

/* The task's await chain below those of the tasks that await it, each behind a marker. */
stack_id task_stack(struct task_stacks *stacks, const struct task *task);
