/* The names that the threading module has for its threads. */
#pragma once

#include "runtime/cpython/target.h"

#define THREAD_NAMES_BUDGET (UINT64_C(1) << 23)

struct thread_name {
	uint64_t ident; /* as get_ident() gives it */
	pid_t tid;	/* only for the caller */
	bool alive;	/* likewise */
	char *name;	/* NULL if it has none; the caller's to free */
	bool sure;	/* if not, the name was unreadable or changing, and means nothing */
};

/*
 * Sorts the threads and names them. A name that one already has is taken as the first of the two
 * readings that must agree.
 */
void thread_names_read(struct target *target, struct thread_name *threads, size_t count);
