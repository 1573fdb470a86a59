/* What only CPython's machine code tells. */
#pragma once

#include "base/addresses.h"
#include "elf/file.h"

#define MAX_GETTER_SIZE 256 /* of a function that counts as short */

/* An address in the part of a large function that the compiler has moved away as cold, or 0. */
uint64_t cpython_cold_part(const struct elf_file *file, const struct elf_lookup *function);

/*
 * Moves an address past the next call, jump or return, and gives its target or else its own
 * address. 0 if none comes soon.
 */
uint64_t cpython_next_target(const struct elf_file *file, uint64_t *address);

/* Each architecture supplies the rest. */

/* The address of the first global pointer that a short function loads, or 0. */
uint64_t cpython_loaded_global(const struct elf_file *file, const struct elf_lookup *function);

/* The function that a program's entry point passes to the C library, which is main(); or 0. */
uint64_t cpython_started_function(const struct elf_file *file);

/* The lowest of the `targets` that the code calls, jumps to or points to; or else their end. */
uint64_t cpython_first_referred(const struct elf_file *file, struct span code, struct span targets);
