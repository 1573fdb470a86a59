/* /tmp/perf-PID.map, in which a JIT writes a line for each piece of code: `start size name`. */
#pragma once

#include <sys/types.h>

#include "base/held.h"
#include "elf/symtab.h"

/* Where a process's map is, or will be. */
struct perf_map_path {
	struct held_fd folder; /* the process's own /tmp, if that is known */
	uint32_t pid;	       /* as the process itself knows it */
	uid_t uid;
	uint64_t started_ns; /* wall-clock time; an older file is another process's */
};

/*
 * -ENOENT if there is none, -ESTALE for an older file, -EMEDIUMTYPE for a link or anything
 * else but a plain file, -EPERM unless it is the user's or root's, -EFBIG past 256 MiB.
 */
int perf_map_open(const struct perf_map_path *path, struct held_fd *ret);

struct perf_entry {
	struct span span;
	const char *name;
	uint64_t offset; /* of its line */
};

struct perf_scan {
	uint64_t offset;  /* of the first line not yet read */
	bool is_skipping; /* the rest of a line that is too long */

	/* The entry lasts only for the call. */
	void (*visit)(void *context, const struct perf_entry *entry);
	void *context;
};

/*
 * Visits the well-formed lines in the next 64 KiB. Returns 1 if there may be more, 0 at the end or
 * at a line that is still being written; -EFBIG past 256 MiB, -EBADMSG if this is no text.
 */
int perf_map_scan(struct held_fd map, struct perf_scan *scan);

/* Reads one entry's name again, as a new string; NULL if its line has changed since. */
char *perf_map_name(struct held_fd map, uint64_t offset, struct span span);

/* What an entry's name says. The strings point into the name. */
struct perf_function {
	const char *name;
	const char *file; /* may be empty */
	uint32_t start_line;
};

/* Takes the name apart, in place, so that V8's several compilations of a function become one. */
struct perf_function perf_function_parse(char *name);
