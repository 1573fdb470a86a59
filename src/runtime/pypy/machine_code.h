/* What only PyPy's machine code tells. Each architecture supplies these. */
#pragma once

#include "elf/file.h"

struct field_swap {
	uint64_t global;
	uint16_t field;
};

/* What a short function swaps atomically: a struct's field, into a global. Zeros if it doesn't. */
struct field_swap pypy_field_swap(const struct elf_file *file, const struct elf_lookup *function);

/* The one field that this code reads after comparing its struct's first int to `mark`, or 0. */
uint16_t pypy_guarded_field(const struct elf_file *file, uint64_t start, uint64_t size,
			    uint8_t mark);

/*
 * The head of the one skip list of eight levels that this code searches in many places, or 0. It is
 * at `lowest` or above.
 */
uint64_t pypy_skip_list(const struct elf_file *file, uint64_t start, uint64_t size,
			uint64_t lowest);

/* The global that this code lowers by whole words again and again, or 0. */
uint64_t pypy_root_stack_top(const struct elf_file *file, uint64_t start, uint64_t size);
