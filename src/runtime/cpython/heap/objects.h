/* Counting a heap's objects by type, from its allocator's blocks. */
#pragma once

#include "proc/resident.h"
#include "runtime/cpython/target.h"
#include "runtime/tally.h"

#define MAX_HEAP_BYTES (UINT64_C(32) << 30)

/* Enough to copy that much, and to read its headers and types. */
#define OBJECTS_BUDGET (UINT64_C(1) << 30)

/* Adds those whose allocator has its header in that memory, or sets the refusal. */
void objects_count(struct target *target, const span_list *memory, struct tally *tally);
