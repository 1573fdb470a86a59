#include "record/check.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "kernel/host.h"
#include "kernel/sampler.h"
#include "process/live_name.h"
#include "process/space.h"
#include "record/check_labels.h"
#include "runtime/runtime.h"

/* Does all that a recording would, but for selecting anything. */
static int check_host(const struct rule_set *rules)
{
	struct sampler_options options = {.event = &event_cpu_time,
					  .period = NS_PER_S,
					  .copy_stacks = true,
					  .rules = rules ? &rules->rules : NULL};
	cleanup(sampler_closep) struct sampler *sampler = NULL;
	autofree char *why = host_hazard(), *shortcoming = host_shortcoming();
	struct utsname host;
	autofree char *cpus = text_counted(sysconf(_SC_NPROCESSORS_ONLN), "CPU{s}");

	if (why || sampler_open(&options, &sampler, &why) < 0)
		return log_failure(-ENOTSUP, "this host can't be profiled: %s", why);
	uname(&host);
	printf("This host can be profiled: Linux %s, %s online.\n", host.release, cpus);
	if (shortcoming)
		log_warning("%s", shortcoming);
	return 0;
}

static const char *verdict(pid_t tid, const struct region *region)
{
	const struct interpreter *interpreter = region->file->interpreter;

	if (interpreter->runtime->is_unstarted(interpreter, tid, region->bias))
		return "ok, but Python has not been started in it";
	return "ok";
}

static void list_pythons(struct label_check *labels)
{
	cleanup(files_freep) struct files *files = files_new(NULL, NULL);
	size_t found = 0, refused = 0, stalled = 0;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	autoarray pid_list pids = {};

	proc_list(&pids);
	array_each(pid, &pids) {
		struct search_roots where = {.tid = proc_live_thread(*pid), .time = now};
		cleanup(space_unrefp) struct space *space = NULL;
		autofree char *name = NULL;
		const struct region *regions;
		size_t count;
		int r = where.tid > 0 ? space_read(files, &where, &space) : -ESRCH;

		refused += r == -EACCES;
		stalled += r == -ETIMEDOUT || space_is_stalled(space);
		regions = space_interpreters(space, &count);
		if (!count)
			continue;
		if (!found++)
			printf("\n%7s  %-24s %-32s %s\n", "PID", "PROCESS", "INTERPRETER",
			       "FRAMES");
		name = process_live_name(*pid, where.tid);
		for (size_t i = 0; i < count; i++) {
			printf("%7d  %-24s %-32s %s\n", *pid, name,
			       regions[i].file->interpreter->name,
			       instance_problem(regions, i) ?: verdict(where.tid, &regions[i]));
			if (!instance_problem(regions, i))
				label_check_add(labels, *pid, &regions[i]);
		}
	}
	if (!found)
		puts("No Python process was found.");
	if (refused) {
		autofree char *count = text_counted(refused, "process{es}");

		printf("%s could not be looked at without root or CAP_SYS_PTRACE.\n", count);
	}
	if (stalled) {
		autofree char *count = text_counted(stalled, "process{es} {has|have}");

		printf("%s files or memory that did not answer.\n", count);
	}
}

int check_run(const struct rule_set *rules)
{
	struct label_check labels = {.rules = rules};
	autofree char *shortage = host_shortage();
	int r;

	if (shortage)
		return log_failure(-ENOMEM, "%s", shortage);
	r = check_host(rules);
	if (proc_is_ours()) {
		list_pythons(&labels);
		label_check_finish(&labels);
	}
	return r;
}
