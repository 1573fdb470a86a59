/* The anonymous memory that a process has in use. To read it then maps or swaps in nothing. */
#pragma once

#include <sys/types.h>

#include "base/addresses.h"

typedef ARRAY(struct span) span_list;

/*
 * Fills an empty list with the runs of resident pages, in order. For a helper. -E2BIG, with those
 * so far, past `most` bytes of them or 16 times that of address space.
 */
int resident_spans(pid_t tid, uint64_t most, span_list *spans);
