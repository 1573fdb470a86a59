/* Preloaded, it kills brood at the very moment that a profile gets its name. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
	long result = syscall(SYS_renameat2, oldfd, old, newfd, new, flags);

	if (strncmp(new, "brood-", strlen("brood-")) == 0)
		kill(getpid(), SIGKILL);
	return (int)result;
}
