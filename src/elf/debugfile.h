/* Finding the files that hold a stripped file's symbols and DWARF, on this machine only. */
#pragma once

#include "elf/file.h"

/* A zeroed one has none. */
struct debug_files {
	struct elf_file *separate;
	struct elf_file *shared; /* what dwz moved out of the DWARF of several files */

	/* Without build IDs to compare, only reading all of `separate` tells if it is the one. */
	bool needs_crc;
	uint32_t crc;

	bool stalled; /* some of the places to look did not answer */
};

/*
 * Looks where debuggers do: under `root_fd`, in which the file has this path, unless that is -1;
 * then in the host's /usr/lib/debug. Reads nothing but headers. For a helper.
 */
struct debug_files debug_files_find(const struct elf_file *file, int root_fd, const char *path);

/* As for one file: see file.h. */
void debug_files_lend(const struct debug_files *files, struct message *request);
void debug_files_give(struct debug_files *files, struct message *reply);
struct debug_files debug_files_take(struct cursor *from);

void debug_files_close(struct debug_files *files);

/* Whether `separate` is there, is the right one and is as it was. May read all of it. */
bool debug_files_verify(const struct debug_files *files);
