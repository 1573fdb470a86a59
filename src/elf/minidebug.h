/* MiniDebugInfo: the symbols that .dynsym lacks, as a compressed ELF file within the file. */
#pragma once

#include "elf/file.h"

/* -ENOENT if there is none, -EFBIG if it unpacks to more than 64 MiB. */
int minidebug_unpack(Elf *elf, struct elf_file **ret);
