/* Where a CPython build keeps what brood reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cpython.h"
#include "elf/file.h"

struct cpython_version {
	unsigned major, minor;
	bool free_threaded;
};

struct cpython_build {
	struct cpython_version version;
	struct cpython_layout layout;
	struct object_layout objects;
};

/*
 * Takes the build from the table, corrected by what the file publishes at `runtime` from 3.13 on,
 * and checks it against the file's own code type. Returns what stands in the way, or NULL.
 */
const char *cpython_build_find(const struct elf_file *file, struct cpython_version version,
			       uint64_t runtime, uint64_t code_type, struct cpython_build *ret);

/* Each build as the table has it. False past the last. */
bool cpython_build_at(size_t column, struct cpython_build *ret);
