/* The daemon's share in naming PyPy's frames. */
#pragma once

#include "runtime/code.h"
#include "runtime/interpreter.h"

/*
 * Copies the frames that a traceback would show, and returns how many. Code that is part of the
 * interpreter is entered in the table from the file, since a process rarely has its names in
 * memory. Without an interpreter, that code stays as it is.
 */
size_t pypy_shown_frames(struct code_table *table, const struct interpreter *interpreter,
			 const struct elf_file *file, const struct python_frame *frames,
			 size_t count, struct python_frame *shown);
