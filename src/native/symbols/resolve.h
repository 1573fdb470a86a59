/* Reading a file's tables to name some of its addresses. */
#pragma once

#include "elf/debugfile.h"
#include "native/symbols/names.h"

enum detail {
	DETAIL_LINES,	/* all that DWARF tells */
	DETAIL_SYMBOLS, /* symbol tables only */
	DETAIL_NONE,
};

/*
 * Adds to `names` an entry, with or without text, for each address of a sorted list. Returns less
 * detail than asked for if debug information can't be read. A file made to do harm can crash
 * this, or take any time and memory: see confine.h.
 */
enum detail resolve_addresses(struct elf_file *file, const struct debug_files *debug,
			      enum detail detail, const address_list *addresses,
			      struct names *names);
