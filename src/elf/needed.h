/* The libraries that a program names, and where its loader is likely to find them. For helpers. */
#pragma once

#include "elf/file.h"

/*
 * An O_PATH descriptor for the first library with a wanted name, or -ENOENT. It is a guess: neither
 * the loader's cache nor LD_LIBRARY_PATH is looked at. `path` is the program's.
 */
int elf_find_needed(const struct elf_file *program, const char *path,
		    bool (*is_wanted)(const char *name));

/* False if its sections show that it was linked against another C library. */
bool elf_may_use_glibc(const struct elf_file *file);
