#include "process/perf_map_path.h"

#include <errno.h>
#include <unistd.h>

#include "base/root.h"
#include "base/units.h"

#define START_TIME_FIELD 22

struct query {
	pid_t pid, parent;
	bool has_pid;
	uint64_t forked_at;
};

/* Where that thread's process would put its map. The last UID is that which new files get. */
static struct perf_map_path path_of(pid_t tid)
{
	autoclose int root = proc_open(tid, "root", O_PATH | O_DIRECTORY);
	uint64_t pid, uid;

	if (root < 0 || proc_status_number(tid, "NStgid:", 10, &pid) < 0 || !pid ||
	    proc_status_number(tid, "Uid:", 10, &uid) < 0)
		return (struct perf_map_path){.folder = HELD_NONE};
	return (struct perf_map_path){held_fd_of(root_find(root, "/tmp", O_DIRECTORY)), pid, uid,
				      0};
}

/* Nanoseconds since the process started. */
static uint64_t age_of(const struct query *process)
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

static int path_job(struct cursor request, struct message *reply)
{
	uint64_t started_ns;
	struct perf_map_path path;
	struct query process;

	message_take(&request, process);
	started_ns = clock_ns(CLOCK_REALTIME) - age_of(&process);
	path = path_of(process.has_pid ? proc_live_thread(process.pid) : -1);

	/* One that has ended was most likely like its parent, whose PID tells if ours is usable. */
	if (path.folder.fd < 0) {
		path = path_of(process.parent);
		if (path.pid != (uint32_t)process.parent)
			held_close(&path.folder);
		path.pid = process.pid;
	}
	if (stall_in_job()) {
		held_close(&path.folder);
		return -ETIMEDOUT;
	}
	path.started_ns = started_ns;
	helper_hand_over(path.folder.fd);
	message_add(reply, path);
	return 0;
}

struct perf_map_path perf_map_path_of(const struct process *process)
{
	struct query query = {(pid_t)process->who.pid, process->where.ancestors[0],
			      process->has_pid, process->forked_at};
	struct perf_map_path path = {};
	int r = helper_call_into(path_job, message_of(query), &path, sizeof(path));

	if (r < 0)
		path.folder.fd = r;
	return path;
}
