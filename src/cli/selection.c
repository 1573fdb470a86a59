#include "cli/selection.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "kernel/host.h"

static void hint_at_children(const pid_list *named)
{
	autoarray pid_list all = {};
	uint64_t parent;

	proc_list(&all);
	array_each(pid, &all) {
		if (*pid != getpid() && !pid_list_has(named, *pid) &&
		    proc_status_number(*pid, "PPid:", 10, &parent) == 0 &&
		    pid_list_has(named, (pid_t)parent)) {
			log_info(
				"hint: process %" PRIu64
				" has children, which are not profiled. Add --children to include them",
				parent);
			return;
		}
	}
}

static char *explain_absence(pid_t pid, int error)
{
	uint64_t process;

	if (error == -EINVAL && proc_status_number(pid, "Tgid:", 10, &process) == 0)
		return xasprintf("%d is a thread; its process is %" PRIu64, pid, process);
	if (error == -ESRCH || error == -EINVAL)
		return xasprintf("process %d is not running", pid);
	return xasprintf("cannot follow process %d: %s", pid, strerror(-error));
}

static int select_pids(const struct options *options, struct watch *watch, struct capture *capture)
{
	bool only_pids = !options->command && selector_is_empty(&options->selector);
	size_t running = 0;

	array_each(pid, &options->pids) {
		int r = watch_process(watch, *pid);
		autofree char *why = r < 0 ? explain_absence(*pid, r) : NULL;

		if (why && options->pids.count == 1 && only_pids)
			return log_failure(
				r, "%s. --pids takes the IDs that `ps` shows where brood runs",
				why);
		if (why) {
			log_warning("%s", why);
			continue;
		}
		r = capture_select(capture, *pid, options->children);
		if (r < 0)
			return r;
		running++;
	}
	if (options->pids.count && !running && only_pids)
		return log_failure(
			-ESRCH,
			"none of the processes is running. --pids takes the IDs that `ps` shows where brood runs");
	if (running && !options->children)
		hint_at_children(&options->pids);
	return 0;
}

int selection_check_host(void)
{
	autofree char *obstacle = host_obstacle();

	return obstacle ? log_failure(-EPERM, "%s", obstacle) : 0;
}

int selection_open(const struct options *options, struct watch *watch, struct capture **ret)
{
	struct capture_options wanted = options_for_capture(options);
	cleanup(capture_closep) struct capture *capture = NULL;
	autofree char *hazard = options->any_kernel ? NULL : host_hazard();
	int r = hazard ? log_failure(-ENOTSUP, "%s", hazard) : capture_open(&wanted, &capture);

	if (r == 0)
		r = select_pids(options, watch, capture);
	if (r == 0)
		*ret = TAKE_PTR(capture);
	return r;
}

int selection_start(const struct options *options, struct capture *capture)
{
	struct capture_options wanted = options_for_capture(options);
	bool only_command =
		options->command && !options->pids.count && selector_is_empty(&options->selector);
	const char *what = wanted.every_process ? "every process"
			   : only_command	? options->command[0]
						: "the selected processes";
	int r = capture_start(capture);

	if (r < 0)
		return r;
	if (options->event)
		log_info("sampling %s once in %" PRIu64 " %s", what, wanted.period,
			 wanted.event->name);
	else
		log_info("sampling %s at %.0f Hz", what, 1 / ns_to_seconds(wanted.period));
	return 0;
}
