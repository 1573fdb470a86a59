/* Preloaded, it gives the kernel the names in $RELEASE, $BUILD and the file $SIGNATURE. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name)
{
	int r = (int)syscall(SYS_uname, name);

	snprintf(name->release, sizeof(name->release), "%s", getenv("RELEASE"));
	snprintf(name->version, sizeof(name->version), "%s", getenv("BUILD"));
	return r;
}

int open(const char *file, int oflag, ...)
{
	va_list rest;
	mode_t mode;

	va_start(rest, oflag);
	mode = va_arg(rest, mode_t);
	va_end(rest);
	if (strcmp(file, "/proc/version_signature") == 0)
		file = getenv("SIGNATURE");
	return (int)syscall(SYS_openat, AT_FDCWD, file, oflag, mode);
}
