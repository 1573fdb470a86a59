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

/* The one that this program is likely to load. -ENOENT if it needs none, or that isn't found. */
int open_interpreter_library(const struct elf_file *program, const char *path,
			     struct opened_file *ret);

/* What a process's memory alone tells of a mapped file. */
struct loaded_file {
	uint64_t header;		 /* the address of its ELF header */
	struct interpreter *interpreter; /* the caller's; NULL unless it holds one */
};

/* -ESRCH if the process has ended, and -EFAULT if the memory can't stand in for such a file. */
int read_loaded_file(const struct map_entry *entry, pid_t tid, const struct runtime *expected,
		     struct loaded_file *ret);

/* `path` is the file's name under the process's root, which may be a container's. */
struct debug_files open_debug_files(const struct elf_file *file, const char *path,
				    const struct search_roots *where);
