/* Recognising a Python interpreter in a file: by its symbols and data, never by name or by running
 * it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "elf/file.h"
#include "implementation.h"
#include "runtime/cpython/layout.h"

#define MAX_BUILT_IN_CODE 2048

struct address_range {
	uint64_t start, end;
};

struct interpreter {
	char name[40];	     /* "CPython 3.13.1 (free-threaded)" */
	const char *problem; /* why its frames can't be read; if set, the rest is not */

	uint64_t fingerprint;
	struct implementation implementation;
	struct cpython_build build; /* zeroed for PyPy */

	/* Where PyPy's file has each of its own code objects, in the order of their ids. */
	uint32_t built_in[MAX_BUILT_IN_CODE];

	/* Up to 3.10 nothing on the C stack marks a Python call but a frame of the loop itself. */
	bool counts_loops;
	struct address_range loop;
	uint64_t cold_loop; /* an address in the part that the compiler moved away, or 0 */
};

/* NULL if the file holds no interpreter. The caller frees it. */
struct interpreter *interpreter_identify(const struct elf_file *file);
