/* Telling CPython's code from that of a program or library into which it has been linked. */
#pragma once

#include "runtime/cpython/operations.h"

/* In a helper. Fills in `host_code`, which stays empty for python itself and for libpython. */
void cpython_find_host_code(const struct elf_file *file, struct cpython_interpreter *interpreter);
