/* Choosing the layout of a CPython build. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cpython.h"
#include "elf/file.h"

struct cpython_version {
	unsigned major, minor;
	bool free_threaded;
};

/*
 * Takes the layout from the tables, corrected by what the file publishes at `runtime` from 3.13 on,
 * and checks it against the file's own code type. -ENOENT for a version that isn't in the tables,
 * -EILSEQ for a build that doesn't fit them.
 */
int layout_find(const struct elf_file *file, struct cpython_version version, uint64_t runtime,
		uint64_t code_type, struct cpython_layout *ret);

/* Each layout as the tables have it. False past the last. */
bool layout_at(size_t index, struct cpython_layout *ret);
