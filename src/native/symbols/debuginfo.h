/* Source files, lines and inlined functions, from DWARF. */
#pragma once

#include "native/symbols/names.h"

/* A function that is running at some address, and where in its source. Strings may be NULL. */
struct location {
	const char *symbol; /* mangled, if its language does that */
	const char *file;
	uint32_t line, start_line;
};

/* The function that was compiled, then those inlined in it, ending with the innermost. */
typedef ARRAY(struct location) location_list;

struct debuginfo;

/*
 * Looks up a sorted list of addresses, reading each unit that has any of them once. `shared` is
 * the file that dwz made, or NULL. Returns NULL if the DWARF is missing or can't be read.
 */
struct debuginfo *debuginfo_read(Elf *elf, Elf *shared, const address_list *addresses);

/* Must come before the end of the two files. */
void debuginfo_free(struct debuginfo *info);
DEFINE_CLEANUP(struct debuginfo *, debuginfo_free);

/* What was found for the address with this index; possibly nothing. */
const location_list *debuginfo_locations(const struct debuginfo *info, size_t index);
