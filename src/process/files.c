#include "process/files.h"

#include <errno.h>
#include <unistd.h>

#include "base/held.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "runtime/greenlet_base.h"
#include "runtime/runtime.h"

#define VDSO "[vdso]"

/* An open file keeps its disk space and its mount busy, so none stays long without a reason. */
#define IDLE_SWEEPS 6
#define MAX_FILES 16384

/* Sweeping sooner in a flood of new files keeps the idle ones to some hundreds. */
#define FILES_BETWEEN_SWEEPS 64

/* Rules are soon learnt again, while those of rare addresses would pile up for days. */
#define TRIM_EVERY_NS (120 * NS_PER_S)

struct files {
	struct mapped_file *table;
	struct mapped_file *vdso;
	unsigned opened; /* since the last sweep */
	uint64_t trimmed_at;
	bool told_of_shortage;
	void (*found)(void *context, const struct interpreter *interpreter);
	void *context;
};

struct mapped_file *mapped_file_new(char *path, struct elf_file *elf)
{
	struct mapped_file *file = xnew(struct mapped_file);

	file->path = path;
	file->references = 1;
	file->elf = elf;
	file->cfi = elf ? cfi_new(elf) : NULL;
	return file;
}

struct mapped_file *mapped_file_ref(struct mapped_file *file)
{
	if (file)
		file->references++;
	return file;
}

void mapped_file_unref(struct mapped_file *file)
{
	if (!file || --file->references)
		return;
	symbol_source_unref(file->source);
	cfi_free(file->cfi);
	elf_file_unref(file->elf);
	free(file->interpreter);
	free(file->path);
	free(file);
}

/* Every process has the same vDSO as brood. */
static void copy_vdso(void *context, const struct map_entry *entry)
{
	if (strcmp(entry->path, VDSO) == 0)
		elf_file_from_memory((const void *)(uintptr_t)entry->start,
				     entry->end - entry->start, context);
}

struct files *files_new(void (*found)(void *context, const struct interpreter *interpreter),
			void *context)
{
	struct files *files = xnew(struct files);
	struct elf_file *vdso = NULL;

	maps_read(getpid(), copy_vdso, &vdso);
	*files = (struct files){
		.vdso = mapped_file_new(xstrdup(VDSO), vdso), .found = found, .context = context};
	return files;
}

void files_free(struct files *files)
{
	if (!files)
		return;
	HASH_DESTROY(files->table, mapped_file_unref);
	mapped_file_unref(files->vdso);
	free(files);
}

static void unlist(struct files *files, struct mapped_file *file)
{
	HASH_DEL(files->table, file);
	mapped_file_unref(file);
}

static void announce(struct files *files, const struct interpreter *interpreter)
{
	if (interpreter && !interpreter->problem && files->found)
		files->found(files->context, interpreter);
}

/* Only the name tells which files to look for in memory, since each try may wait for a page. */
static const struct runtime *runtime_by_name(const struct map_entry *entry)
{
	const char *name = path_basename(entry->path);

	return runtime_of_program(text_after(name, "lib") ?: name);
}

/* What the kernel needs for Python frames is mostly in the process's memory too. */
static void announce_from_memory(struct files *files, const struct map_entry *entry, pid_t tid)
{
	const struct runtime *runtime = runtime_by_name(entry);
	struct loaded_file loaded = {};

	if (runtime && runtime->loads_all_it_needs)
		read_loaded_file(entry, tid, runtime, &loaded);
	announce(files, loaded.interpreter);
	free(loaded.interpreter);
}

/* As on a user's own FUSE mount, such as an AppImage's, which refuses even root. */
static void examine_unopened(struct files *files, struct mapped_file *file,
			     const struct map_entry *entry, pid_t tid)
{
	const struct runtime *runtime = runtime_by_name(entry);
	struct loaded_file loaded = {};
	int r = runtime ? read_loaded_file(entry, tid, runtime, &loaded) : 0;

	file->interpreter = loaded.interpreter;
	file->header = loaded.header;
	announce(files, file->interpreter);

	/* A program of that name may do no more than load the library. */
	if (r == -EFAULT && text_after(path_basename(entry->path), "lib"))
		file->interpreter = interpreter_unreadable("Python", "its file can't be opened");
}

/* Only an open file is listed: nothing else keeps its inode from going to another. */
static struct mapped_file *open_file(struct files *files, const struct map_entry *entry,
				     const struct search_roots *where)
{
	struct opened_file opened = {};
	struct mapped_file *file;
	int r = HASH_COUNT(files->table) < MAX_FILES ? open_mapped_file(entry, where, &opened)
						     : -EMFILE;

	/* Some JITs write code through one mapping of shared memory, and run it in another. */
	if (r < 0 && r != -ETIMEDOUT &&
	    (text_after(entry->path, "/memfd:") || text_after(entry->path, "/dev/zero")))
		return NULL;

	file = mapped_file_new(map_entry_path(entry), opened.elf);
	file->interpreter = opened.interpreter;
	file->is_greenlets = !file->interpreter && is_greenlet_library(file->path);
	if (file->interpreter) {
		file->interpreter->elf = file->elf;
		file->interpreter->cfi = file->cfi;
	}
	file->is_stalled = r == -ETIMEDOUT;
	if (file->is_stalled)
		announce_from_memory(files, entry, where->tid);
	else if (r < 0 && !shortage_explain(r))
		examine_unopened(files, file, entry, where->tid);
	if (shortage_explain(r) && !TAKE(files->told_of_shortage, true))
		log_warning("some mapped files are not read: %s", shortage_explain(r));
	if (r < 0) {
		log_debug("cannot read %s of process %d: %s", entry->path, where->tid,
			  strerror(-r));
		return file;
	}
	file->id = entry->file;
	HASH_ADD(hh, files->table, id, sizeof(file->id), file);
	announce(files, file->interpreter);
	return mapped_file_ref(file);
}

struct mapped_file *files_get(struct files *files, const struct map_entry *entry,
			      const struct search_roots *where)
{
	struct mapped_file *file;

	if (!entry->file.inode)
		return strcmp(entry->path, VDSO) == 0 ? mapped_file_ref(files->vdso) : NULL;

	HASH_FIND(hh, files->table, &entry->file, sizeof(entry->file), file);
	/* One look serves all the mappings that are waiting to be taken in. */
	if (file && !elf_file_changed_by(file->elf, where->time ?: UINT64_MAX)) {
		file->idle_sweeps = 0;
		return mapped_file_ref(file);
	}
	if (file)
		unlist(files, file);
	if (++files->opened > FILES_BETWEEN_SWEEPS)
		files_sweep(files);
	return open_file(files, entry, where);
}

struct mapped_file *files_peek(const struct files *files, const struct map_entry *entry)
{
	struct mapped_file *file = files->vdso;

	if (entry->file.inode)
		HASH_FIND(hh, files->table, &entry->file, sizeof(entry->file), file);
	if (!file || strcmp(file->path, entry->path) != 0)
		return NULL;
	file->idle_sweeps = 0;
	return mapped_file_ref(file);
}

static void announce_and_close(struct files *files, const struct opened_file *opened)
{
	announce(files, opened->interpreter);
	elf_file_unref(opened->elf);
	free(opened->interpreter);
}

/* The kernel knows an interpreter by its contents, so the wrong library does no harm. */
void files_preload(struct files *files, const char *path)
{
	struct opened_file program = {}, library = {};

	if (open_program(path, &program) < 0)
		return;
	if (!program.interpreter)
		open_interpreter_library(program.elf, path, &library);
	announce_and_close(files, &program);
	announce_and_close(files, &library);
}

static void trim_rules(struct files *files)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - files->trimmed_at < TRIM_EVERY_NS)
		return;
	files->trimmed_at = now;
	for (struct mapped_file *file = files->table; file; file = file->hh.next)
		cfi_trim(file->cfi);
}

void files_sweep(struct files *files)
{
	struct mapped_file *file, *next;

	trim_rules(files);
	files->opened = 0;
	HASH_ITER(hh, files->table, file, next) {
		file->idle_sweeps = TAKE(file->used, false) ? 0 : file->idle_sweeps + 1;
		if (file->idle_sweeps >= IDLE_SWEEPS && file->references == 1)
			unlist(files, file);
		else if (file->idle_sweeps == IDLE_SWEEPS)
			cfi_release(file->cfi);
	}
	held_sweep();
}

struct symbol_source *mapped_file_source(struct mapped_file *file, const struct search_roots *where)
{
	if (file->source_is_partial && file->recoveries != stall_recoveries())
		symbol_source_unref(TAKE_PTR(file->source));
	if (file->elf && !file->source) {
		struct debug_files debug;

		file->recoveries = stall_recoveries();
		debug = open_debug_files(file->elf, file->path, where);
		file->source_is_partial = debug.stalled;
		file->source = symbol_source_new(file->elf, debug, file->path);
	}
	return file->source;
}
