#include "base/usage.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/units.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(pid_t) children;
static uint64_t highest_ns;

/* Once reaped, a child's time is the kernel's to report, and its PID may be a stranger's. */
static void forget_reaped(void)
{
	size_t kept = 0;
	siginfo_t unused;

	array_each(pid, &children)
		if (waitid(P_PID, *pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
			children.items[kept++] = *pid;
	children.count = kept;
}

void usage_add_child(pid_t pid)
{
	pthread_mutex_lock(&lock);
	forget_reaped();
	array_push(&children, pid);
	pthread_mutex_unlock(&lock);
}

static uint64_t timeval_to_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

uint64_t process_cpu_ns(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) == 0 ? clock_ns(clock) : 0;
}

uint64_t usage_cpu_ns(void)
{
	uint64_t ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct rusage reaped;

	/* In this order, a child that is reaped meanwhile is missed rather than counted twice. */
	getrusage(RUSAGE_CHILDREN, &reaped);
	ns += timeval_to_ns(reaped.ru_utime) + timeval_to_ns(reaped.ru_stime);
	pthread_mutex_lock(&lock);
	forget_reaped();
	array_each(pid, &children)
		ns += process_cpu_ns(*pid);
	ns = highest_ns = MAX(ns, highest_ns);
	pthread_mutex_unlock(&lock);
	return ns;
}
