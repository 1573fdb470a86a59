#include "base/patience.h"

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

static bool slept_since_last_look(struct patience *patience)
{
	uint64_t cpu_ns = process_cpu_ns(patience->pid);

	return TAKE(patience->cpu_ns, cpu_ns) == cpu_ns && !is_runnable(patience->pid);
}

bool patience_poll(struct patience *patience, struct pollfd *fds, nfds_t count)
{
	uint64_t limit_ns = patience->limit_ns ?: MAX(allowance_left() / 2, SHORTEST_LOOK_NS);
	uint64_t look_ns = MAX(limit_ns / LOOKS, SHORTEST_LOOK_NS);
	struct timespec timeout = ns_to_timespec(look_ns);

	patience->limit_ns = limit_ns;
	while (TEMP_FAILURE_RETRY(ppoll(fds, count, &timeout, NULL)) <= 0) {
		if (!slept_since_last_look(patience))
			continue;
		allowance_left();
		spent_ns += look_ns;
		patience->slept_ns += look_ns;
		if (patience->slept_ns >= limit_ns)
			return false;
	}
	return true;
}
