/* The two things about an interpreter that only its x86-64 machine code tells. */
#pragma once

#include <stdint.h>

#include "elf/file.h"

/* The address of the global that a function which does nothing else returns, or 0. */
uint64_t machine_returned_global(const struct elf_file *file, uint64_t function, uint64_t size);

/* An address in the part of a large function that the compiler has moved away as cold, or 0. */
uint64_t machine_cold_part(const struct elf_file *file, uint64_t function, uint64_t size);
