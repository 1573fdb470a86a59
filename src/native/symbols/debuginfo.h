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

/* `shared` is the file that dwz made, or NULL. NULL if the DWARF is missing or can't be read. */
struct debuginfo *debuginfo_open(Elf *elf, Elf *shared);

/* Must come before the end of the two files. */
void debuginfo_free(struct debuginfo *info);
DEFINE_CLEANUP(struct debuginfo *, debuginfo_free);

/* For each unit, from its first address to its last. They spare a window the reading of others. */
typedef ARRAY(struct span) extent_list;

extent_list debuginfo_extents(struct debuginfo *info);

/* Appends each address in the window that may have other locations than the one before it. */
void debuginfo_list_changes(struct debuginfo *info, const extent_list *extents, struct span window,
			    address_list *changes);

/*
 * Once, for a sorted list, which lies in the window if changes have been listed. It reads only the
 * units that have any of the addresses, and returns false if one of those is damaged.
 */
bool debuginfo_look_up(struct debuginfo *info, const address_list *addresses);

/* What was found for the address with this index; possibly nothing. It lasts until the next call.
 */
const location_list *debuginfo_locations(struct debuginfo *info, size_t index);
