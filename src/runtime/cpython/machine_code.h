/* What only CPython's machine code tells. Each architecture supplies these. */
#pragma once

#include "elf/file.h"

/* The address of the first global pointer that a short function loads, or 0. */
uint64_t cpython_loaded_global(const struct elf_file *file, const struct elf_lookup *function);

/* An address in the part of a large function that the compiler has moved away as cold, or 0. */
uint64_t cpython_cold_part(const struct elf_file *file, const struct elf_lookup *function);
