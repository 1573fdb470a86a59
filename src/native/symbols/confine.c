#include "native/symbols/confine.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/stall.h"
#include "base/units.h"

#define MAX_HEAP MIB(512)
#define MAX_MAPPED MIB(16384)
#define MAX_CPU_SECONDS 5
#define MAX_WALL_SECONDS 60 /* for a file system that answers, but slowly */

static void set_limit(int resource, rlim_t most)
{
	setrlimit(resource, &(struct rlimit){most, most});
}

/* The limits come on top of what the helper has inherited. */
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
	sigset_t timers;

	sigemptyset(&timers);
	sigaddset(&timers, SIGALRM);
	sigaddset(&timers, SIGPROF);
	sigprocmask(SIG_UNBLOCK, &timers, NULL);
	signal(SIGALRM, SIG_DFL);
	signal(SIGPROF, SIG_DFL);

	/* A core file would hold what other users' files do. */
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_NAME, "brood-symbols");
	limit_memory();
	set_limit(RLIMIT_NOFILE, 0);
	stall_pin_key();
}

void confine_begin(void)
{
	static bool is_confined;

	if (!TAKE(is_confined, true))
		confine_self();
	setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MAX_CPU_SECONDS}, NULL);
	alarm(MAX_WALL_SECONDS);
}

void confine_end(void)
{
	alarm(0);
}
