/*
 * The code that a process has generated. Nothing is looked for until a stack leads into anonymous
 * memory, and the process is asked again only about a moment later than it was last asked.
 */
#pragma once

#include "native/jit/perfmap.h"
#include "process/tracker.h"

/* What an object in the process's JIT list says about this address, or NULL. Its bias is 0. */
struct mapped_file *jit_object_at(struct process *process, uint64_t address, uint64_t time);

/* What its perf map says, or NULL. Both answers last until a later time is asked about. */
const struct perf_function *jit_function_at(struct process *process, uint64_t address,
					    uint64_t time);

/* Stands for all of its code that is in no object. Its source is the perf map as it will be. */
struct mapped_file *jit_other_code(struct process *process);

/* Hands the parent's objects to a child, which may well have ended before its samples arrive. */
void jit_fork(struct process *parent, struct process *child, uint64_t time);

/* At an exec, and at the end. */
void jit_forget(struct process *process);
