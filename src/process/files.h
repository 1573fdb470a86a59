/* The files that processes map executable. Each is opened and examined once, for all of them. */
#pragma once

#include "base/hash.h"
#include "native/symbols/source.h"
#include "native/unwind/cfi.h"
#include "proc/proc.h"
#include "process/opening.h"
#include "profile/profile.h"

struct mapped_file {
	char *path;
	struct elf_file *elf; /* NULL if it could not be opened, and then so is the next */
	struct cfi *cfi;
	struct interpreter *interpreter;
	uint64_t header; /* where its process has it, if the interpreter was read from there */
	bool is_greenlets;
	bool is_stalled; /* it could not be opened for want of an answer */
	bool reported;	 /* the user has been told why the interpreter can't be read */

	/* For whoever builds profiles. */
	uint64_t profile; /* the number of the one in which the file has this mapping */
	mapping_id mapping;
	bool used; /* a frame has been in it since the last sweep */

	/* The table's own. */
	UT_hash_handle hh;
	struct file_id id;
	unsigned references, idle_sweeps;
	struct symbol_source *source;
	bool source_is_partial;
	unsigned recoveries; /* as they stood when it was made */
};

struct files;

/* `found` is called for each interpreter that can be read, when its file is opened. */
struct files *files_new(void (*found)(void *context, const struct interpreter *interpreter),
			void *context);
void files_free(struct files *files);
DEFINE_CLEANUP(struct files *, files_free);

/* A reference to the file behind a mapping, or NULL for anonymous memory. May sweep. */
struct mapped_file *files_get(struct files *files, const struct map_entry *entry,
			      const struct search_roots *where);

/* A reference to the file if it is open under that path, or NULL. It may have changed since. */
struct mapped_file *files_peek(const struct files *files, const struct map_entry *entry);

/* Examines a program that is about to run, and the interpreter's library if it needs one. */
void files_preload(struct files *files, const char *path);

/*
 * Call it every few seconds. Closes files that have long been unmapped, shrinks quiet ones, and
 * now and then trims the unwind rules of all.
 */
void files_sweep(struct files *files);

/* One that no table lists. Takes over both; `elf` may be NULL, and holds no interpreter. */
struct mapped_file *mapped_file_new(char *path, struct elf_file *elf);

struct mapped_file *mapped_file_ref(struct mapped_file *file);
void mapped_file_unref(struct mapped_file *file);

/* NULL unless there is a file, and it holds an interpreter whose frames can be read. */
static inline struct interpreter *mapped_file_interpreter(const struct mapped_file *file)
{
	return file && file->interpreter && !file->interpreter->problem ? file->interpreter : NULL;
}

/* What to name the file's frames from, or NULL. Its debug files may be in a container. */
struct symbol_source *mapped_file_source(struct mapped_file *file,
					 const struct search_roots *where);
