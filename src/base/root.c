#include "base/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

static int open_handle(int root_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	return fd < 0 ? -errno : fd;
}

int root_open_folder(int root_fd, const char *path)
{
	return open_handle(root_fd, path, O_DIRECTORY);
}

int root_open(int root_fd, const char *path, enum root_links links)
{
	/* Merely opening a device can have effects, so look at the file first. */
	autoclose int handle =
		open_handle(root_fd, path, links == ROOT_REFUSE_LINK ? O_NOFOLLOW : 0);
	char link[sizeof("/proc/self/fd/2147483647")];
	struct stat status;
	int fd;

	if (handle < 0)
		return handle;
	if (fstat(handle, &status) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EMEDIUMTYPE;

	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}
