/* The executable part of an address space. A parent and its children share one until it changes. */
#pragma once

#include "process/files.h"

struct region {
	uint64_t start, end;
	uint64_t bias;		  /* what to subtract to get an address in the file */
	struct mapped_file *file; /* NULL for anonymous memory */
	bool readable;		  /* the file is open, and has code at this place */
};

/* NULL is an empty one. */
struct space;

struct space *space_ref(struct space *space);
void space_unref(struct space *space);
DEFINE_CLEANUP(struct space *, space_unref);

/* Adds a mapping in place of whatever it overlaps. */
void space_map(struct space **space, struct files *files, const struct map_entry *entry,
	       const struct search_roots *where);

/* Reads a live process's mappings. */
int space_read(struct files *files, const struct search_roots *where, struct space **ret);

/* Drops what a live process has unmapped, of which perf tells nothing. */
void space_prune(struct space **space, pid_t tid);

/* Each is valid until the space changes, and NULL if there is none. */
const struct region *space_find(const struct space *space, uint64_t address);
const struct region *space_interpreter(const struct space *space);

/* Whether a file that was mapped into it did not answer. */
bool space_is_stalled(const struct space *space);

/* All of them in order, valid for as long. */
const struct region *space_regions(const struct space *space, size_t *count);
