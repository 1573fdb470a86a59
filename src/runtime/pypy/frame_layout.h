/* Where a PyPy keeps the lines that its threads are running, and its functions' full names. */
#pragma once

#include <libelf.h>

#include "runtime/pypy/operations.h"
#include "runtime/pypy/rpython.h"

/*
 * Needs the rest of the build, and its built-in code. False if it doesn't fit: its stacks then
 * have no lines.
 */
bool pypy_find_frames(const struct elf_file *file, Elf *elf, const struct rpython *program,
		      struct pypy_interpreter *interpreter);
