/*
 * Finds the FDE for an address. Where the linker left a sorted index, as it nearly always does,
 * the search reads the file and holds none of it. Otherwise the section is loaded and indexed.
 */
#pragma once

#include "base/addresses.h"
#include "elf/file.h"
#include "native/unwind/fde.h"

struct frame_table;

/* For .eh_frame or .debug_frame; empty if the file has none. The file must outlive the table. */
struct frame_table *frame_table_new(const struct elf_file *file, bool is_debug);
void frame_table_free(struct frame_table *table);

/* The result lasts until the next search. */
bool frame_table_find(struct frame_table *table, uint64_t address, struct fde *fde);

/* Appends the start of each FDE. */
void frame_table_list_starts(const struct frame_table *table, address_list *starts);
