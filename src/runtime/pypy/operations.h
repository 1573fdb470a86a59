/* PyPy's entries in the table of runtime.h, which says what each does. */
#pragma once

#include "runtime/pypy/heap_layout.h"
#include "runtime/pypy/phases.h"
#include "runtime/runtime.h"

#define MAX_BUILT_IN_CODE 2048

struct pypy_interpreter {
	struct interpreter common;

	/* Where the file has each of its own code objects, in the order of their ids. */
	uint32_t built_in[MAX_BUILT_IN_CODE];

	struct pypy_phases phases;
	struct heap_layout heap;
};

extern const struct runtime pypy_runtime;

const char *pypy_examine(const struct elf_file *file, struct interpreter *interpreter);
