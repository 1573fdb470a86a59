#include "base/wait_budget.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "base/usage.h"

#define ALLOWANCE_NS NS_PER_S
#define REGAINED_SHARE 4

/* A sleep that is shorter than a look, such as for one block of a disk, goes uncounted. */
#define LOOKS 32
#define SHORTEST_LOOK_NS (2 * NS_PER_MS)

static __thread uint64_t spent_ns, spent_at;

static uint64_t allowance_left(void)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t regained = (now - TAKE(spent_at, now)) / REGAINED_SHARE;

	spent_ns = MIN(spent_ns - MIN(spent_ns, regained), ALLOWANCE_NS);
	return ALLOWANCE_NS - spent_ns;
}

static bool is_runnable(pid_t pid)
{
	autofree char *path = xasprintf("/proc/%d/stat", pid);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[64] = "";

	return fd >= 0 && read(fd, start, sizeof(start) - 1) > 0 && strstr(start, ") R ");
}

static bool slept_since_last_look(struct wait_budget *budget)
{
	uint64_t cpu_ns = process_cpu_ns(budget->pid);

	return TAKE(budget->cpu_ns, cpu_ns) == cpu_ns && !is_runnable(budget->pid);
}

bool wait_budget_poll(struct wait_budget *budget, struct pollfd *fds, nfds_t count)
{
	uint64_t limit_ns = budget->limit_ns ?: MAX(allowance_left() / 2, SHORTEST_LOOK_NS);
	uint64_t look_ns = MAX(limit_ns / LOOKS, SHORTEST_LOOK_NS);
	struct timespec timeout = ns_to_timespec(look_ns);

	budget->limit_ns = limit_ns;
	while (TEMP_FAILURE_RETRY(ppoll(fds, count, &timeout, NULL)) <= 0) {
		if (!slept_since_last_look(budget))
			continue;
		allowance_left();
		spent_ns += look_ns;
		budget->slept_ns += look_ns;
		if (budget->slept_ns >= limit_ns)
			return false;
	}
	return true;
}
