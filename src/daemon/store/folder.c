#include "daemon/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"

#define MAX_CLASHES 1000

#define LOCK_TRIES 50
#define LOCK_PAUSE_US 20000

/* Once listing the files is no longer cheap, it gets one part in this many of a CPU. */
#define PRUNE_DUTY 200
#define CHEAP_PRUNE_NS (10 * NS_PER_MS)

struct folder {
	char *path;
	int fd;
	char latest[NAME_MAX + 1];
	struct inventory inventory;
	struct folder_usage usage;
	struct retention told;
	uint64_t next_prune_at;
	bool is_subfolder, link_failed;
};

static int make_folders(const char *path)
{
	autofree char *copy = xstrdup(path);

	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		if (!slash[strspn(slash, "/")])
			break;
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
	return mkdir(path, 0700) < 0 && errno != EEXIST ? -errno : 0;
}

/* A daemon that has just been killed holds its lock until the kernel has taken it apart. */
static int lock(int fd)
{
	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return 0; /* where there are no locks, the profiles matter more */
		usleep(LOCK_PAUSE_US);
	}
	return -EWOULDBLOCK;
}

static bool is_same_file(int fd, int other_fd)
{
	struct stat a, b;

	return fstat(fd, &a) == 0 && fstat(other_fd, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* The folder may have been removed, renamed or mounted over since it was last used. */
static int follow_path(struct folder *folder)
{
	autoclose int fd = -1;
	int r;

	if (folder->is_subfolder && mkdir(folder->path, 0700) < 0 && errno != EEXIST)
		return -errno;
	fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (is_same_file(fd, folder->fd))
		return 0;
	r = lock(fd);
	if (r < 0)
		return r;
	file_clear_leftovers(fd);
	inventory_clear(&folder->inventory);
	closep(&folder->fd);
	folder->fd = TAKE_FD(fd);
	return 0;
}

static int open_folder(const char *path, bool is_subfolder, struct folder **ret)
{
	cleanup(folder_closep) struct folder *folder = xnew(struct folder);
	int r = is_subfolder ? 0 : make_folders(path);

	folder->path = xstrdup(path);
	folder->fd = -1;
	folder->is_subfolder = is_subfolder;
	if (r == 0)
		r = follow_path(folder);
	if (r < 0)
		return r;
	if (readlinkat(folder->fd, LATEST_NAME, folder->latest, sizeof(folder->latest) - 1) < 0)
		folder->latest[0] = '\0';

	/* A full disk is no reason not to start: pruning, or time, may make room. */
	r = file_check_folder(folder->fd);
	if (r < 0 && r != -ENOSPC && r != -EDQUOT)
		return r;
	*ret = TAKE_PTR(folder);
	return 0;
}

int folder_open(const char *path, struct folder **ret)
{
	return open_folder(path, false, ret);
}

int subfolder_open(const char *path, struct folder **ret)
{
	return open_folder(path, true, ret);
}

void folder_close(struct folder *folder)
{
	if (!folder)
		return;
	closep(&folder->fd);
	inventory_clear(&folder->inventory);
	free(folder->path);
	free(folder);
}

void folders_close(struct folders *folders)
{
	folder_close(TAKE_PTR(folders->main));
	folder_close(TAKE_PTR(folders->memory));
}

const char *folder_path(const struct folder *folder)
{
	return folder->path;
}

const char *folder_strerror(int error)
{
	return error == -EWOULDBLOCK ? "another daemon is using it" : strerror(-error);
}

void folder_restore(const struct folder *folder)
{
	if (!folder->is_subfolder)
		make_folders(folder->path);
}

static int add_files(int folder_fd, struct stored_name stem, const struct rendered_file *files,
		     size_t count)
{
	autofree char *name = NULL;
	int r;

	if (!count)
		return 0;
	/* Backwards, so that whoever sees the pprof file can count on the others. */
	stem.format = files[count - 1].format;
	name = stored_name_format(&stem);
	r = file_write_bytes(folder_fd, name, files[count - 1].bytes, 0);
	if (r < 0)
		return r;
	r = add_files(folder_fd, stem, files, count - 1);
	if (r < 0)
		unlinkat(folder_fd, name, 0);
	return r;
}

static bool is_taken(int folder_fd, struct stored_name stem,
		     const struct rendered_profile *rendered)
{
	array_each(file, &rendered->files) {
		autofree char *name = NULL;

		stem.format = file->format;
		name = stored_name_format(&stem);
		if (faccessat(folder_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			return true;
	}
	return false;
}

int folder_find_name(struct folder *folder, const struct rendered_profile *rendered,
		     struct stored_name *ret)
{
	struct stored_name name = {.start = (time_t)(rendered->start_ns / NS_PER_S),
				   .killed_pid = rendered->killed_pid,
				   .format = rendered->files.items[0].format};
	int r = follow_path(folder);

	if (r < 0)
		return r;
	while (is_taken(folder->fd, name, rendered))
		if (++name.clash == MAX_CLASHES)
			return -EEXIST;
	*ret = name;
	return 0;
}

static int add_profile(struct folder *folder, const struct stored_name *name,
		       const struct rendered_profile *rendered)
{
	autofree char *file = stored_name_format(name);
	int r = add_files(folder->fd, *name, rendered->files.items, rendered->files.count);

	if (r < 0)
		return r;
	array_each(each, &rendered->files) {
		struct stored_name added = *name;

		added.format = each->format;
		inventory_note_added(&folder->inventory, &added, each->bytes.size);
	}
	if (name->killed_pid)
		return 0;

	/* The profile is stored, with or without its link. */
	snprintf(folder->latest, sizeof(folder->latest), "%s", file);
	r = file_link(folder->fd, LATEST_NAME, file);
	if (!TAKE(folder->link_failed, r < 0) && r < 0)
		log_warning("cannot link %s/" LATEST_NAME " to the newest profile: %s",
			    folder->path, strerror(-r));
	return 0;
}

int folder_add(struct folder *folder, const struct stored_name *name,
	       const struct rendered_profile *rendered)
{
	int r;

	inventory_begin_change(&folder->inventory, folder->fd);
	r = add_profile(folder, name, rendered);
	inventory_end_change(&folder->inventory, folder->fd);
	return r;
}

const char *folder_latest(const struct folder *folder)
{
	return folder->latest;
}

struct folder_usage folder_prune(struct folder *folder, const struct retention *retention)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID), cost;
	bool was_failing = folder->usage.error;

	if (now < folder->next_prune_at || follow_path(folder) < 0)
		return folder->usage;
	folder->usage = retention_apply(retention, &folder->inventory, folder->fd,
					clock_ns(CLOCK_REALTIME), folder->latest);
	retention_log_deletions(retention, &folder->usage, folder->path, &folder->told);
	if (folder->usage.error && !was_failing)
		log_warning("cannot delete old profiles in %s: %s", folder->path,
			    strerror(folder->usage.error));
	cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	folder->next_prune_at = cost < CHEAP_PRUNE_NS ? 0 : now + PRUNE_DUTY * cost;
	return folder->usage;
}
