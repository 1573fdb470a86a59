/* Finding and opening the file behind a mapping, and its debug files. Helpers do the work. */
#pragma once

#include "elf/debugfile.h"
#include "proc/maps.h"
#include "runtime/interpreter.h"

/* Where to look for a file: in a thread that has it mapped, then under its ancestors' roots. */
struct search_roots {
	pid_t tid;
	pid_t ancestors[3];
	uint64_t time; /* when it was mapped, or seen to be, if that is known */
};

/* Both are the caller's. */
struct opened_file {
	struct elf_file *elf;
	struct interpreter *interpreter; /* NULL unless it holds one */
};

/* -ETIMEDOUT if it was not found and some of the places to look did not answer. */
int open_mapped_file(const struct map_entry *entry, const struct search_roots *where,
		     struct opened_file *ret);
int open_program(const char *path, struct opened_file *ret);

/* The interpreter in a mapped file, from the process's memory alone. To free, or NULL. */
struct interpreter *find_loaded_interpreter(const struct map_entry *entry, pid_t tid);

/* `path` is the file's name under the process's root, which may be a container's. */
struct debug_files open_debug_files(const struct elf_file *file, const char *path,
				    const struct search_roots *where);
