/* Preloaded, it kills brood at the very moment that a profile gets its name. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int renameat2(int from_fd, const char *from, int to_fd, const char *to, unsigned flags)
{
	long result = syscall(SYS_renameat2, from_fd, from, to_fd, to, flags);

	if (strncmp(to, "brood-", strlen("brood-")) == 0)
		kill(getpid(), SIGKILL);
	return (int)result;
}
