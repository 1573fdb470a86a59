/* The dynamic loader as a command: `ld.so [OPTION]... PROGRAM [ARGUMENT]...`. */
#pragma once

#include "base/cursor.h"

/*
 * Takes a program's name, which may be cut as the kernel's is, and its NUL-separated arguments. If
 * it is glibc's or musl's loader, returns the path that it runs and leaves the cursor there.
 */
const char *loader_program(const char *name, struct cursor *arguments);
