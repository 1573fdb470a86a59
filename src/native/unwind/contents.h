/* Two more ways to get at a file's bytes. */
#pragma once

#include "elf/file.h"

/* A new copy of a section, inflated if it is compressed; NULL if it is missing or over 64 MiB. */
uint8_t *section_copy(const struct elf_file *file, const char *name, uint64_t *address,
		      size_t *size);

/* Like elf_file_read(), but stops at the end of the segment. Returns the number of bytes read. */
size_t read_some(const struct elf_file *file, uint64_t address, void *out, size_t size);
