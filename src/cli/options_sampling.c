/* The options that say what is measured, and how often. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/topics.h"

static const char *set_mode(void *settings, const char *value)
{
	static const char *const names[] = {[MODE_CPU] = "cpu",
					    [MODE_WALL] = "wall",
					    [MODE_GIL] = "gil",
					    [MODE_MEMORY] = "memory"};
	struct sampling *sampling = settings;

	for (size_t mode = 0; mode < ARRAY_SIZE(names); mode++) {
		if (strcmp(value, names[mode]) == 0) {
			sampling->mode = mode;
			sampling->mode_is_given = true;
			return NULL;
		}
	}
	return "cpu, wall, gil or memory";
}

static const char *set_event(void *field, const char *value)
{
	const struct event **event = field;

	*event = event_by_name(value);
	return *event ? NULL
		      : "cycles, instructions, cache-misses, branch-misses, page-faults or context-switches";
}

static char *describe_frequency(const void *frequency)
{
	return text_counted(*(const uint64_t *)frequency, "sample{s} a second on each CPU");
}

static char *describe_period(const void *period)
{
	autofree char *events = text_counted(*(const uint64_t *)period, "event{s}");

	return xasprintf("a sample every %s", events);
}

/* clang-format off */
const struct option_spec sampling_options[] = {
	{"frequency", 'F', "HZ", "samples a second on each CPU (99; the daemon: 19)", NEEDS_TIME,
	 NUMBER(sampling, frequency, 1, 10000, "a whole number of samples a second, from 1 to 10000"),
	 .describe = describe_frequency},
	{"duration", 'd', "TIME", "stop after this long: 30, 30s, 1.5m, 1h30m, 500ms", NEEDS_TIME,
	 DURATION(sampling, duration_ns, 1, UINT64_MAX,
		  "a time above zero, such as 30, 30s, 1.5m, 2h or 500ms")},
	{"mode", 0, "MODE",
	 "cpu: time on a CPU; wall: all time of all threads; gil: time on a CPU holding the GIL; memory: resident memory, by the line that first touched it (cpu)",
	 NEEDS_TIME, KEYWORDS_WHOLE(set_mode)},
	{"tasks", 0, NULL, "with wall time: asyncio tasks and greenlets too, each with its stack",
	 SWITCH(sampling, tasks)},
	{"event", 0, "NAME",
	 "sample on a counter: cycles, instructions, cache-misses, branch-misses, page-faults, context-switches",
	 NEEDS_TIME, KEYWORDS(sampling, event, set_event)},
	{"period", 0, "N", "with --event: one sample every N events", NEEDS_TIME,
	 NUMBER(sampling, period, 1, UINT64_C(1) << 40,
		"a whole number of events for each sample, from 1 to 2^40"),
	 .describe = describe_period},
	{},
};

const struct option_spec times_options[] = {
	{"times", 0, NULL, "store when each sample was taken, for single calls and timelines (record always does)",
	 SWITCH(sampling, times)},
	{},
};

const struct option_spec kernel_options[] = {
	{"any-kernel", 0, NULL, "run on a kernel that is known to hang under BPF profilers",
	 SWITCH(sampling, any_kernel)},
	{},
};
/* clang-format on */

int session_options_resolve(struct session_settings *settings)
{
	const struct process_selection *selection = &settings->selection;
	const struct sampling *sampling = &settings->sampling;

	if (selection->spawned && selection->pids.count)
		return log_failure(
			-EINVAL,
			"--profile-spawned-processes can't be used with --pids. To follow what those processes start, use --children");
	if (selection->children && !selection->pids.count && !selection->command)
		return log_failure(-EINVAL, "--children needs --pids, to say whose");
	if (sampling->period && !sampling->event)
		return log_failure(
			-EINVAL,
			"--period needs --event. To set the rate for time, use --frequency");
	if (sampling->frequency && sampling->event)
		return log_failure(
			-EINVAL,
			"--frequency can't be used with --event. To set a counter's rate, use --period");
	if (sampling->event && sampling->mode != MODE_CPU)
		return log_failure(-EINVAL,
				   "--event counts what happens on a CPU. Leave out --mode");
	if (sampling->frequency && sampling->mode == MODE_MEMORY)
		return log_failure(-EINVAL,
				   "--mode memory samples pages, not time. Leave out --frequency");
	if (sampling->memory && sampling->mode == MODE_MEMORY)
		return log_failure(
			-EINVAL,
			"--memory adds memory profiles to those of another mode. Leave out it or --mode");
	if (sampling->tasks && sampling->mode != MODE_WALL)
		return log_failure(-EINVAL, "--tasks shows what tasks wait for. Add --mode wall");
	if (sampling->period && sampling->period < sampling->event->least_period)
		return log_failure(-EINVAL, "--period for %s must be %" PRIu64 " or more",
				   sampling->event->name, sampling->event->least_period);
	return frame_options_check(&settings->filter)
		       ?: rule_set_load(&settings->labels, &settings->rules);
}
