/* Working out from a PyPy's own file what the walker needs to know, and checking it. */
#pragma once

#include "runtime/interpreter.h"

/* Completes an interpreter that has its fingerprint. Returns what stands in the way, if anything.
 */
const char *pypy_read_build(const struct elf_file *file, struct interpreter *interpreter);
