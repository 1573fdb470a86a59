/*
 * Running parsers in a child process. DWARF and mangled names are small programs, and any user can
 * write one that makes libdw or libiberty loop, or allocate without end. In a child that costs one
 * file's names; and what an honest but huge file needed goes back to the system afterwards.
 */
#pragma once

#include <stdio.h>

#include "base/cursor.h"

struct confined_tasks {
	/* In the child, which can open no file, and has limited memory and time for each task. */
	void (*run)(void *context, size_t task, FILE *out);

	/* In the caller, with all that a finished task wrote. */
	void (*collect)(void *context, size_t task, struct cursor output);
	void *context;
	size_t count;
};

/*
 * Runs the tasks in order, starting with `*next` and advancing it. -ECANCELED if the child died of
 * the task that it then stands at; another error if there could be no child.
 */
int confine_run(const struct confined_tasks *tasks, size_t *next);
