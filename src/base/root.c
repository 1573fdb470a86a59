#include "base/root.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/stall.h"

/* Enough to tell /usr/lib/debug from the folders beside it. */
#define KEY_DEPTH 3

/* Nothing tells which mount on its way holds up a look-up, so its first folders stand in. */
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

int open_regular(int path_fd, struct stat *status)
{
	char link[sizeof("/proc/self/fd/-2147483648")];
	autoclose int handle = path_fd;
	int fd;

	if (handle < 0)
		return handle;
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
