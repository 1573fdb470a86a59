#include "session/session.h"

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

static int select_pids(struct session *session)
{
	const struct process_selection *selection = &session->settings->selection;
	bool only_pids = !selection->command && selector_is_empty(&selection->selector);
	size_t running = 0;

	array_each(pid, &selection->pids) {
		int r = exit_watch_add_process(session->watch, *pid);
		autofree char *why = r < 0 ? explain_absence(*pid, r) : NULL;

		if (why && selection->pids.count == 1 && only_pids)
			return log_failure(
				r, "%s. --pids takes the IDs that `ps` shows where brood runs",
				why);
		if (why) {
			log_warning("%s", why);
			continue;
		}
		r = session->capture ? capture_select(session->capture, *pid, selection->children)
				     : 0;
		if (r < 0)
			return r;
		running++;
	}
	if (selection->pids.count && !running && only_pids)
		return log_failure(
			-ESRCH,
			"none of the processes is running. --pids takes the IDs that `ps` shows where brood runs");
	if (running && !selection->children)
		hint_at_children(&selection->pids);
	return 0;
}

int session_check_host(void)
{
	autofree char *obstacle = host_obstacle();

	return obstacle ? log_failure(-EPERM, "%s", obstacle) : 0;
}

bool session_samples_all(const struct session *session)
{
	const struct process_selection *selection = &session->settings->selection;

	return !selection->command && !selection_names_any(selection);
}

static int watch_signals(struct session *session)
{
	int r = exit_watch_new(&session->watch);

	return r < 0 ? log_failure(r, "cannot watch for signals: %s", strerror(-r)) : 0;
}

int session_open_without_capture(const struct session_settings *settings, struct session *ret)
{
	cleanup(session_close) struct session session = {.settings = settings};
	int r = watch_signals(&session) ?: select_pids(&session);

	if (r == 0)
		*ret = TAKE(session, (struct session){});
	return r;
}

int session_open(const struct session_settings *settings, struct session *ret)
{
	cleanup(session_close) struct session session = {.settings = settings};
	const struct sampling *sampling = &settings->sampling;
	struct capture_options options = {
		.mode = sampling->mode,
		.event = sampling->event ?: &event_cpu_time,
		.period = sampling_period(sampling),
		.every_process = session_samples_all(&session),
		.memory = sampling->memory,
		.tasks = sampling->tasks,
		.all_tasks = sampling->all_tasks,
		.unique_task_names = sampling->unique_task_names,
		.times = sampling->times,
		.selector = &settings->selection.selector,
		.filter = settings->filter,
		.rules = settings->rules,
	};
	autofree char *hazard = sampling->any_kernel ? NULL : host_hazard();
	int r = watch_signals(&session);

	if (r < 0)
		return r;
	if (hazard)
		return log_failure(-ENOTSUP, "%s", hazard);
	r = capture_open(&options, &session.capture) ?: select_pids(&session);
	if (r == 0)
		*ret = TAKE(session, (struct session){});
	return r;
}

void session_close(struct session *session)
{
	capture_close(TAKE_PTR(session->capture));
	exit_watch_free(TAKE_PTR(session->watch));
}

int session_start(struct session *session)
{
	const struct process_selection *selection = &session->settings->selection;
	const struct sampling *sampling = &session->settings->sampling;
	const char *what = selection_names_any(selection) ? "the selected processes"
			   : selection->command		  ? selection->command[0]
							  : "every process";
	uint64_t period = sampling_period(sampling);
	int r = capture_start(session->capture);

	if (r < 0)
		return r;
	if (sampling->mode == MODE_MEMORY)
		log_info("sampling the memory of %s", what);
	else if (sampling->event)
		log_info("sampling %s once in %" PRIu64 " %s", what, period, sampling->event->name);
	else
		log_info("sampling %s at %.0f Hz", what, 1 / ns_to_seconds(period));
	return 0;
}

bool session_has_ended(struct session *session)
{
	return exit_watch_all_ended(session->watch) &&
	       selector_is_empty(&session->settings->selection.selector);
}

struct profile *session_finish(struct session *session)
{
	cleanup(batch_freep) struct batch *batch = capture_take(session->capture);
	cleanup(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new();

	capture_close(TAKE_PTR(session->capture));
	frame_filter_warn(&session->settings->filter, batch->profile);
	return batch_finish(batch, symbolizer, &session->settings->filter);
}
