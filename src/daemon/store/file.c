#include "daemon/store/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"

/* A name that is removed again unless it has been renamed. */
struct temporary {
	int folder_fd;
	char name[sizeof(TEMPORARY_PREFIX) + 16];
};

static struct temporary temporary_in(int folder_fd)
{
	struct temporary temporary = {.folder_fd = folder_fd};

	snprintf(temporary.name, sizeof(temporary.name), TEMPORARY_PREFIX "%016" PRIx64,
		 random_bits());
	return temporary;
}

static void temporary_remove(const struct temporary *temporary)
{
	unlinkat(temporary->folder_fd, temporary->name, 0);
}

static int temporary_create(const struct temporary *temporary)
{
	int fd = openat(temporary->folder_fd, temporary->name,
			O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	flock(fd, LOCK_EX); /* which tells it from a leftover */
	return fd;
}

static int temporary_rename(const struct temporary *temporary, const char *name, bool replace)
{
	int folder_fd = temporary->folder_fd;

	if (renameat2(folder_fd, temporary->name, folder_fd, name,
		      replace ? 0 : RENAME_NOREPLACE) == 0)
		return 0;
	/* NFS doesn't know the flag. */
	if (errno == EINVAL && !replace &&
	    linkat(folder_fd, temporary->name, folder_fd, name, 0) == 0)
		return 0;
	return -errno;
}

int file_open_folder(const char *path)
{
	autofree char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int file_check_folder(int folder_fd)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);
	autoclose int fd = temporary_create(&temporary);

	if (fd < 0)
		return fd;
	return write(fd, "", 1) < 0 ? -errno : 0;
}

static int temporary_open(const struct temporary *temporary, FILE **ret)
{
	int fd = temporary_create(temporary);

	if (fd < 0)
		return fd;
	*ret = fdopen(fd, "w");
	if (!*ret)
		out_of_memory();
	return 0;
}

int file_write(int folder_fd, const char *name, const struct file_contents *contents,
	       const struct owner *owner, bool replace)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);
	cleanup(fclosep) FILE *out = NULL;
	int r = temporary_open(&temporary, &out);

	if (r == 0)
		r = contents->format->write(contents->profile, contents->options, out);
	if (r < 0)
		return r;
	/* Some file systems have no owners, and the profile matters more. */
	if (owner && fchown(fileno(out), owner->uid, owner->gid) < 0 && errno == EDQUOT)
		return -EDQUOT;
	return fdatasync(fileno(out)) < 0 ? -errno : temporary_rename(&temporary, name, replace);
}

int file_write_bytes(int folder_fd, const char *name, struct bytes bytes, enum file_flags flags)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);
	cleanup(fclosep) FILE *out = NULL;
	int r = temporary_open(&temporary, &out);

	if (r < 0)
		return r;
	if (fwrite(bytes.data, 1, bytes.size, out) != bytes.size || fflush(out) != 0 ||
	    ((flags & FILE_PUBLIC) && fchmod(fileno(out), 0644) < 0) || fdatasync(fileno(out)) < 0)
		return -errno;
	return temporary_rename(&temporary, name, flags & FILE_REPLACE);
}

int file_link(int folder_fd, const char *name, const char *target)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);

	if (symlinkat(target, folder_fd, temporary.name) < 0)
		return -errno;
	return temporary_rename(&temporary, name, true);
}

static bool is_being_written(int folder_fd, const char *name)
{
	autoclose int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

void file_clear_leftovers(int folder_fd)
{
	cleanup(closedirp) DIR *listing =
		fdopendir(openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));

	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (text_after(entry->d_name, TEMPORARY_PREFIX) &&
		    !is_being_written(folder_fd, entry->d_name))
			unlinkat(folder_fd, entry->d_name, 0);
}
