#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/units.h"

/* A name that is removed again unless it has been renamed. */
struct temporary {
	int folder_fd;
	char name[sizeof(TEMPORARY_PREFIX) + 16];
};

static struct temporary temporary_in(int folder_fd)
{
	struct temporary temporary = {.folder_fd = folder_fd};
	uint64_t random;

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
		random = clock_ns(CLOCK_REALTIME);
	snprintf(temporary.name, sizeof(temporary.name), TEMPORARY_PREFIX "%016" PRIx64, random);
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

	return fd < 0 ? -errno : fd;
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

int file_check_folder(int folder_fd)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);
	autoclose int fd = temporary_create(&temporary);

	if (fd < 0)
		return fd;
	return write(fd, "", 1) < 0 ? -errno : 0;
}

int file_write(int folder_fd, const char *name, const struct file_contents *contents,
	       const struct owner *owner, bool replace)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);
	int fd = temporary_create(&temporary), r;
	FILE *out;

	if (fd < 0)
		return fd;
	out = fdopen(fd, "w");
	if (!out)
		out_of_memory();

	r = contents->format->write(contents->profile, contents->options, out);
	/* Some file systems have no owners, and the profile matters more. */
	if (r == 0 && owner && fchown(fd, owner->uid, owner->gid) < 0 && errno == EDQUOT)
		r = -EDQUOT;
	if (r == 0 && fdatasync(fd) < 0)
		r = -errno;
	if (fclose(out) != 0 && r == 0)
		r = -errno;
	return r < 0 ? r : temporary_rename(&temporary, name, replace);
}

int file_link(int folder_fd, const char *name, const char *target)
{
	cleanup(temporary_remove) struct temporary temporary = temporary_in(folder_fd);

	if (symlinkat(target, folder_fd, temporary.name) < 0)
		return -errno;
	return temporary_rename(&temporary, name, true);
}
