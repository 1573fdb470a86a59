/* The names that the threading module has for its threads. */
#pragma once

#include "runtime/cpython/target.h"
#include "runtime/runtime.h"

/*
 * Sorts the threads and names them. A name that one already has is taken as the first of the two
 * readings that must agree.
 */
void thread_names_read(struct target *target, struct thread_name *threads, size_t count);
