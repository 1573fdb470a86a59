#include "base/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

int root_open(int root_fd, const char *path, enum root_links links)
{
	/* Merely opening a device can have effects, so look at the file first. */
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | (links == ROOT_REFUSE_LINK ? O_NOFOLLOW : 0),
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	autoclose int handle = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	char link[sizeof("/proc/self/fd/2147483647")];
	struct stat status;
	int fd;

	if (handle < 0 || fstat(handle, &status) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EMEDIUMTYPE;

	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}
