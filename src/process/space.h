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

/* Valid until the space changes, and NULL if there is none. */
const struct region *space_find(const struct space *space, uint64_t address);

/* One region of each interpreter, readable or not, as they were mapped. Valid for as long. */
const struct region *space_interpreters(const struct space *space, size_t *count);

/* Why the one at this index is not read, or NULL. */
const char *instance_problem(const struct region *interpreters, size_t index);

/* The one of them that can be read and has its ELF header here, or NULL. */
const struct region *space_interpreter_at(const struct space *space, uint64_t header);

/* Whether a file that was mapped into it did not answer. */
bool space_is_stalled(const struct space *space);

/* All of them in order, valid for as long. */
const struct region *space_regions(const struct space *space, size_t *count);
