#include "base/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/stall.h"

/* Enough to tell /usr/lib/debug from the folders beside it. */
#define KEY_DEPTH 3

/* Which of the mounts on its way holds up a look-up can't be known, so its first folders stand in.
 */
static stall_key key_of_path(int root_fd, const char *path)
{
	const char *end = path, *slash;
	autofree char *folders = NULL;
	struct statx root = {};

	for (int i = 0; i < KEY_DEPTH && *end && (slash = strchr(end + 1, '/')); i++)
		end = slash;
	folders = xstrndup(path, end - path);
	statx(root_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &root);
	return stall_key_of(folders, root.stx_mnt_id << 32 ^ root.stx_ino);
}

int root_find(int root_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int fd;

	if (!stall_enter(key_of_path(root_fd, path)))
		return -ETIMEDOUT;
	stall_name_file(root_fd, path);
	fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	return fd < 0 ? -errno : fd;
}

int root_open_folder(int root_fd, const char *path)
{
	return root_find(root_fd, path, O_DIRECTORY);
}

int open_if_regular(int handle, struct stat *status)
{
	char link[sizeof("/proc/self/fd/-2147483648")];
	int fd;

	if (!stall_enter(stall_key_of_fd(handle)))
		return -ETIMEDOUT;
	stall_name_file(handle, "");
	if (fstat(handle, status) < 0)
		return -errno;
	if (!S_ISREG(status->st_mode))
		return -EMEDIUMTYPE;

	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int root_open(int root_fd, const char *path, enum root_links links)
{
	autoclose int handle = root_find(root_fd, path, links == ROOT_REFUSE_LINK ? O_NOFOLLOW : 0);
	struct stat status;

	return handle < 0 ? handle : open_if_regular(handle, &status);
}
