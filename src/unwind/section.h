/* Reading the parts of an ELF file whose place or size the program headers don't give. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/units.h"
#include "elf/file.h"

#define MAX_SECTION_SIZE MIB(64)

/* The first section of this name that has contents, or NULL. */
Elf_Scn *section_find(Elf *elf, const char *name, GElf_Shdr *header);

/* A new copy of the contents, uncompressed and relocated, or NULL. `address` is where they load. */
uint8_t *section_copy(Elf *elf, const char *name, uint64_t *address, size_t *size);

/* Like elf_file_read(), but stops at the end of the segment. Returns the number of bytes read. */
size_t read_some(const struct elf_file *file, uint64_t address, void *out, size_t size);
