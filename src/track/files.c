#include "track/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "proc/maps_open.h"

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
	void (*found)(void *context, const struct interpreter *interpreter);
	void *context;
};

struct mapped_file *mapped_file_new(char *path, struct elf_file *elf)
{
	struct mapped_file *file = xnew(struct mapped_file);

	file->path = path;
	file->references = 1;
	file->elf = elf;
	if (elf) {
		file->cfi = cfi_new(elf);
		file->interpreter = interpreter_identify(elf);
	}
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

static int open_under(pid_t pid, const struct map_entry *entry)
{
	autoclose int root = pid ? proc_open(pid, "root", O_PATH | O_DIRECTORY) : -ESRCH;

	return root < 0 ? root : maps_open_by_path(root, entry);
}

/* Any root is safe to try, since what is found there is checked against the mapping. */
static int open_entry(const struct map_entry *entry, const struct whereabouts *where)
{
	int fd = maps_open_mapped(where->tid, entry);

	if (fd < 0)
		fd = open_under(where->tid, entry);
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(where->ancestors); i++)
		fd = open_under(where->ancestors[i], entry);
	return fd < 0 ? open_under(getpid(), entry) : fd;
}

/* The highest quarter of the descriptors is left alone, so that profiles can still be written. */
static int open_if_room(const struct files *files, const struct map_entry *entry,
			const struct whereabouts *where)
{
	autoclose int fd =
		HASH_COUNT(files->table) < MAX_FILES ? open_entry(entry, where) : -EMFILE;
	struct rlimit limit;

	if (fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    (rlim_t)fd >= limit.rlim_cur / 4 * 3)
		return -EMFILE;
	return TAKE_FD(fd);
}

static void announce(struct files *files, const struct interpreter *interpreter)
{
	if (interpreter && !interpreter->problem && files->found)
		files->found(files->context, interpreter);
}

/* Only an open file is listed: nothing else keeps its inode from going to another. */
static struct mapped_file *open_file(struct files *files, const struct map_entry *entry,
				     const struct whereabouts *where)
{
	int fd = open_if_room(files, entry, where);
	struct elf_file *elf = NULL;
	struct mapped_file *file;
	int r = fd < 0 ? fd : elf_file_open(fd, &elf);

	/* Some JITs write code through one mapping of shared memory, and run it in another. */
	if (r < 0 && (text_after(entry->path, "/memfd:") || text_after(entry->path, "/dev/zero")))
		return NULL;

	file = mapped_file_new(map_entry_path(entry), elf);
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

/* One look serves all the mappings that are waiting to be taken in. */
static bool was_unchanged(struct mapped_file *file, uint64_t time)
{
	uint64_t now;

	if (time && time < file->unchanged_at)
		return true;
	now = clock_ns(CLOCK_MONOTONIC);
	if (elf_file_changed(file->elf))
		return false;
	file->unchanged_at = now;
	return true;
}

struct mapped_file *files_get(struct files *files, const struct map_entry *entry,
			      const struct whereabouts *where)
{
	struct mapped_file *file;

	if (!entry->file.inode)
		return strcmp(entry->path, VDSO) == 0 ? mapped_file_ref(files->vdso) : NULL;

	HASH_FIND(hh, files->table, &entry->file, sizeof(entry->file), file);
	if (file && was_unchanged(file, where->time)) {
		file->idle_sweeps = 0;
		return mapped_file_ref(file);
	}
	if (file)
		unlist(files, file);
	if (++files->opened > FILES_BETWEEN_SWEEPS)
		files_sweep(files);
	return open_file(files, entry, where);
}

void files_preload(struct files *files, const char *path)
{
	cleanup(elf_file_unrefp) struct elf_file *elf = NULL;
	autofree struct interpreter *interpreter = NULL;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0 && elf_file_open(fd, &elf) == 0)
		interpreter = interpreter_identify(elf);
	announce(files, interpreter);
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
}

/* A process that has ended most likely had the root of its nearest ancestor that hasn't. */
static int open_nearest_root(const struct whereabouts *where)
{
	int root = proc_open(where->tid, "root", O_PATH | O_DIRECTORY);

	for (size_t i = 0; root < 0 && i < ARRAY_SIZE(where->ancestors); i++)
		root = proc_open(where->ancestors[i], "root", O_PATH | O_DIRECTORY);
	return root < 0 ? proc_open(getpid(), "root", O_PATH | O_DIRECTORY) : root;
}

struct symbol_source *mapped_file_source(struct mapped_file *file, const struct whereabouts *where)
{
	if (file->elf && !file->source) {
		autoclose int root = open_nearest_root(where);

		file->source = symbol_source_new(file->elf, root < 0 ? -1 : root, file->path);
	}
	return file->source;
}

static bool in_range(struct address_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

bool mapped_file_in_loop(struct mapped_file *file, uint64_t address)
{
	struct interpreter *interpreter = file->interpreter;

	if (!interpreter || !interpreter->counts_loops)
		return false;
	if (interpreter->cold_loop)
		cfi_function(file->cfi, TAKE(interpreter->cold_loop, 0), &file->cold_loop.start,
			     &file->cold_loop.end);
	return in_range(interpreter->loop, address) || in_range(file->cold_loop, address);
}
