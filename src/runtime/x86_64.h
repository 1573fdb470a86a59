/* The few things about an interpreter that only its x86-64 machine code tells. */
#pragma once

#include <stdint.h>

#include "elf/file.h"

/* The address of the first global pointer that a short function loads, or 0. */
uint64_t machine_loaded_global(const struct elf_file *file, uint64_t function, uint64_t size);

/* An address in the part of a large function that the compiler has moved away as cold, or 0. */
uint64_t machine_cold_part(const struct elf_file *file, uint64_t function, uint64_t size);

struct field_swap {
	uint64_t global;
	uint16_t field;
};

/* What a short function swaps atomically: a struct's field, into a global. Zeros if it doesn't. */
struct field_swap machine_field_swap(const struct elf_file *file, uint64_t function, uint64_t size);

/* The head of the one skip list, eight levels high, that this code searches in many places, or 0.
 */
uint64_t machine_skip_list(const struct elf_file *file, uint64_t start, uint64_t size);
