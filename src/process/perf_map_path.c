#include "process/perf_map_path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/root.h"
#include "base/units.h"

#define START_TIME_FIELD 22

struct inquiry {
	pid_t pid, parent;
	bool has_pid;
	uint64_t forked_at;
};

/* The last number on a line of /proc/PID/status, or -1. */
static long last_number(const char *status, const char *key)
{
	const char *line = strstr(status, key), *end = line ? strchr(line + 1, '\n') : NULL;
	const char *tab = end ? memrchr(line, '\t', end - line) : NULL;

	return tab ? strtol(tab, NULL, 10) : -1;
}

/* Where that thread's process would put its map. */
static struct perf_map_place place_of(pid_t tid)
{
	autoclose int root = proc_open(tid, "root", O_PATH | O_DIRECTORY);
	autofree char *status = xcalloc(1, KIB(64));
	struct perf_map_place place = {.folder = HELD_NONE};
	long pid, uid;

	proc_read(tid, "status", status, KIB(64) - 1);
	pid = last_number(status, "\nNStgid:"); /* in the innermost namespace */
	uid = last_number(status, "\nUid:");	/* that which new files get */
	if (root >= 0 && pid > 0 && uid >= 0)
		place = (struct perf_map_place){held_fd_of(root_open_folder(root, "/tmp")), pid,
						uid, 0};
	return place;
}

/* Nanoseconds since the process started. */
static uint64_t age_of(const struct inquiry *process)
{
	char stat[1024] = "";
	const char *field;

	if (process->forked_at)
		return clock_ns(CLOCK_MONOTONIC) - process->forked_at;

	/* The second field is its name, which may hold anything. */
	proc_read(process->pid, "stat", stat, sizeof(stat) - 1);
	field = strrchr(stat, ')');
	for (int i = 2; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	return clock_ns(CLOCK_BOOTTIME) -
	       strtoull(field, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

static int place_job(struct cursor request, struct message *reply)
{
	uint64_t started_ns;
	struct perf_map_place place;
	struct inquiry process;

	message_take(&request, process);
	started_ns = clock_ns(CLOCK_REALTIME) - age_of(&process);
	place = place_of(process.has_pid ? proc_live_thread(process.pid) : -1);

	/* One that has ended was most likely like its parent, whose PID tells if ours is usable. */
	if (place.folder.fd < 0) {
		place = place_of(process.parent);
		if (place.pid != (uint32_t)process.parent)
			held_close(&place.folder);
		place.pid = process.pid;
	}
	if (stall_in_job()) {
		held_close(&place.folder);
		return -ETIMEDOUT;
	}
	place.started_ns = started_ns;
	helper_hand_over(place.folder.fd);
	message_add(reply, place);
	return 0;
}

struct perf_map_place place_of_perf_map(const struct process *process)
{
	struct inquiry inquiry = {(pid_t)process->who.pid, process->where.ancestors[0],
				  process->has_pid, process->forked_at};
	struct perf_map_place place = {};
	int r = helper_call_into(place_job, message_of(inquiry), &place, sizeof(place));

	if (r < 0)
		place.folder.fd = r;
	return place;
}
