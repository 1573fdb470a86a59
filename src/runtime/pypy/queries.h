/* What is read of a live PyPy's objects: its entries for that in the table of runtime.h. */
#pragma once

#include "runtime/pypy/heap.h"
#include "runtime/runtime.h"

/* In a helper. Notes in the interpreter if it fails. */
void pypy_examine_heap(const struct rpython *program, struct interpreter *interpreter);

void pypy_attach(struct instance *instance, const struct interpreter *interpreter, uint64_t bias,
		 const struct instance *like);
void pypy_name_threads(struct instance *instance, struct thread_name *threads, size_t count);
char *pypy_why_no_suspended(const struct instance *instance);
void pypy_list_suspended(struct instance *instance, struct suspended_list *list);

/* The work of two of those. */
void pypy_read_thread_names(struct heap *heap, struct thread_name *threads, size_t count);
void pypy_read_tasks(struct heap *heap, struct suspended_list *list);
