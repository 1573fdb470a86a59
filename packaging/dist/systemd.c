/* The calls of sd_notify(3) that the daemon makes, since Debian 12 has no static libsystemd. */
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/alloc.h"

int sd_notify(int unset_environment, const char *state)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	size_t length = path ? strlen(path) : 0;
	autoclose int fd = -1;

	if (!length)
		return 0;
	if (unset_environment || length >= sizeof(address.sun_path))
		return -EINVAL;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';

	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
			     offsetof(struct sockaddr_un, sun_path) + length) < 0)
		return -errno;
	return 1;
}

int sd_notifyf(int unset_environment, const char *format, ...)
{
	char state[256];
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(state, sizeof(state), format, arguments);
	va_end(arguments);
	return (size_t)length < sizeof(state) ? sd_notify(unset_environment, state) : -E2BIG;
}

int sd_watchdog_enabled(int unset_environment, uint64_t *usec)
{
	const char *patience = getenv("WATCHDOG_USEC"), *pid = getenv("WATCHDOG_PID");

	if (unset_environment)
		return -EINVAL;
	if (!patience || (pid && strtol(pid, NULL, 10) != getpid()))
		return 0;
	*usec = strtoull(patience, NULL, 10);
	return *usec > 0;
}
