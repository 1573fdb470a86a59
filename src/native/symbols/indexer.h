/* Reading a file's tables to name all of its addresses. */
#pragma once

#include "elf/debugfile.h"
#include "native/symbols/name_index.h"

/*
 * Fills an empty index with what resolve_addresses() gives, for the addresses from 0 up. It stops
 * soon after the index has `limit` bytes, or where any detail would be lacking. Like that function
 * it must be confined.
 */
void index_file(struct elf_file *file, const struct debug_files *debug, size_t limit,
		struct name_index *index);
