#include "symbolize/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"

#define MAX_HEAP MIB(512)
#define MAX_MAPPED MIB(16384)
#define MAX_OUTPUT MIB(64)
#define MAX_CPU_SECONDS 5
#define MAX_WALL_SECONDS 60 /* for a file system that doesn't answer */

static void set_limit(int resource, rlim_t most)
{
	setrlimit(resource, &(struct rlimit){most, most});
}

/* The limits come on top of what the child has inherited. */
static void limit_memory(void)
{
	cleanup(fclosep) FILE *file = fopen("/proc/self/statm", "re");
	char line[256] = "", *field = line;
	rlim_t bytes[6];

	if (file && !fgets(line, sizeof(line), file))
		line[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(bytes); i++)
		bytes[i] = strtoul(field, &field, 10) * getpagesize();
	set_limit(RLIMIT_AS, bytes[0] + MAX_MAPPED);
	set_limit(RLIMIT_DATA, bytes[5] + MAX_HEAP);
}

static void confine_self(void)
{
	sigset_t blocked;

	/* Ctrl-C ends the recording, whose frames still want their names. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGALRM);
	sigdelset(&blocked, SIGPROF);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signal(SIGALRM, SIG_DFL);
	signal(SIGPROF, SIG_DFL);

	/* A core file would hold bytes of other processes' stacks. */
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "brood-symbols");
	if (!log_is_verbose())
		close(STDERR_FILENO);
	limit_memory();
	set_limit(RLIMIT_NOFILE, 0);
}

__attribute__((noreturn)) static void serve(const struct confined_tasks *tasks, size_t first,
					    int fd)
{
	FILE *parent = fdopen(fd, "w");

	confine_self();
	for (size_t task = first; parent && task < tasks->count; task++) {
		autofree char *output = NULL;
		size_t size;
		FILE *out = open_memstream(&output, &size);

		setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MAX_CPU_SECONDS},
			  NULL);
		alarm(MAX_WALL_SECONDS);
		if (!out)
			break;
		tasks->run(tasks->context, task, out);
		if (fclose(out) != 0)
			break;
		fwrite(&size, sizeof(size), 1, parent);
		fwrite(output, 1, size, parent);
		fflush(parent);
	}
	_exit(0);
}

static int collect(const struct confined_tasks *tasks, size_t *next, int fd)
{
	cleanup(fclosep) FILE *child = fdopen(fd, "r");

	if (!child)
		out_of_memory();
	for (; *next < tasks->count; ++*next) {
		autofree void *output = NULL;
		size_t size;

		if (fread(&size, sizeof(size), 1, child) != 1 || size > MAX_OUTPUT)
			return -ECANCELED;
		output = xmalloc(size);
		if (fread(output, 1, size, child) != size)
			return -ECANCELED;
		tasks->collect(tasks->context, *next, cursor_of(output, size));
	}
	return 0;
}

int confine_run(const struct confined_tasks *tasks, size_t *next)
{
	int ends[2], r;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	child = fork();
	if (child == 0) {
		close(ends[0]);
		serve(tasks, *next, ends[1]);
	}
	closep(&ends[1]);
	if (child < 0) {
		closep(&ends[0]);
		return -errno;
	}

	r = collect(tasks, next, ends[0]);
	if (r < 0)
		kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return r;
}
