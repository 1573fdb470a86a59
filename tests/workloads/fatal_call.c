/* A preloaded library: SIGKILL when any thread but the first makes the call that $FATAL names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static void die_if_fatal(const char *call)
{
	const char *fatal = getenv("FATAL");

	if (fatal && strcmp(fatal, call) == 0 && gettid() != getpid())
		raise(SIGKILL);
}

int flock(int fd, int operation)
{
	die_if_fatal("flock");
	return (int)syscall(SYS_flock, fd, operation);
}

int fdatasync(int fildes)
{
	die_if_fatal("fdatasync");
	return (int)syscall(SYS_fdatasync, fildes);
}

int symlinkat(const char *from, int tofd, const char *to)
{
	die_if_fatal("symlinkat");
	return (int)syscall(SYS_symlinkat, from, tofd, to);
}
