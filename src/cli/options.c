#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "control.h"

#define MAX_FREQUENCY 10000
#define MAX_PID 4194304 /* the kernel's PID_MAX_LIMIT */

#define SAMPLING (FOR_RECORD | FOR_DAEMON)
#define FLAG(member) .flag = offsetof(struct options, member)

/* Spaces and line ends separate too, so that `--pids "$(pgrep gunicorn)"` works. */
static const char *add_pids(struct options *options, const char *value)
{
	static const char expected[] = "process IDs separated by commas, such as 4711,4712";
	autofree char *copy = xstrdup(value);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		bool any = false;

		for (char *word; (word = strsep(&item, " \t\r\n"));) {
			uint64_t pid;

			if (!*word)
				continue;
			if (parse_number(word, 1, MAX_PID, &pid) < 0)
				return expected;
			if (!pid_list_has(&options->pids, (pid_t)pid))
				array_push(&options->pids, (pid_t)pid);
			if (options->pids.count >= MAX_NAMED_PIDS)
				return "at most 4,095 processes; for more, use --children or no selection";
			any = true;
		}
		if (!any)
			return expected;
	}
	return NULL;
}

static const char *set_frequency(struct options *options, const char *value)
{
	if (parse_number(value, 1, MAX_FREQUENCY, &options->frequency) < 0)
		return "a whole number of samples a second, from 1 to 10000";
	return NULL;
}

static const char *set_duration(struct options *options, const char *value)
{
	if (parse_duration(value, &options->duration_ns) < 0 || !options->duration_ns)
		return "a time above zero, such as 30, 30s, 1.5m, 2h or 500ms";
	return NULL;
}

static const char *set_mode(struct options *options, const char *value)
{
	(void)options;
	return strcmp(value, "cpu") == 0 ? NULL : "cpu";
}

static const char *set_event(struct options *options, const char *value)
{
	options->event = event_by_name(value);
	return options->event
		       ? NULL
		       : "cycles, instructions, cache-misses, branch-misses, page-faults or context-switches";
}

static const char *set_period(struct options *options, const char *value)
{
	if (parse_number(value, 1, UINT64_C(1) << 40, &options->period) < 0)
		return "a whole number of events for each sample, from 1 to 2^40";
	return NULL;
}

static const char *add_hidden_library(struct options *options, const char *value)
{
	array_push(&options->hidden_libraries, xstrdup(value));
	return *value ? NULL : "a pattern, such as 'libffi*'";
}

static const char *set_groups(struct options *options, const char *value)
{
	if (format_parse_groups(value, &options->format_options) < 0)
		return "none, or some of container, unit, process, pid, thread, task and state, separated by commas";
	return NULL;
}

static const char *add_output(struct options *options, const char *value)
{
	array_push(&options->outputs, xstrdup(value));
	return *value ? NULL : "a file's name, or - for standard output";
}

static const char *set_format(struct options *options, const char *value)
{
	options->format = format_by_name(value);
	return options->format ? NULL : "pprof, folded, html, svg or text";
}

static const char *set_output_dir(struct options *options, const char *value)
{
	free(options->output_dir);
	options->output_dir = xstrdup(value);
	return *value ? NULL : "a folder";
}

static const char *set_interval(struct options *options, const char *value)
{
	if (parse_duration(value, &options->interval_ns) < 0 || options->interval_ns < NS_PER_S)
		return "a time of 1s or more, such as 60, 60s, 1.5m or 2h";
	return NULL;
}

/* clang-format off */
static const struct option_spec specs[] = {
	{"pids", 'p', "LIST", SAMPLING, "only these processes; comma-separated, and repeatable", .set = add_pids},
	{"children", 0, NULL, SAMPLING, "with --pids: their descendants too, present and future", FLAG(children)},
	{"profile-spawned-processes", 0, NULL, SAMPLING, "accepted; new processes are always profiled", FLAG(spawned)},

	{"frequency", 'F', "HZ", SAMPLING, "samples a second on each CPU (99; the daemon: 19)", .set = set_frequency},
	{"duration", 'd', "TIME", SAMPLING, "stop after this long: 30, 30s, 1.5m, 2h, 500ms", .set = set_duration},
	{"mode", 0, "MODE", SAMPLING, "cpu: time on a CPU", .set = set_mode},
	{"event", 0, "NAME", SAMPLING, "sample on a counter: cycles, instructions, cache-misses, branch-misses, page-faults, context-switches", .set = set_event},
	{"period", 0, "N", SAMPLING, "with --event: one sample every N events", .set = set_period},

	{"python-only", 0, NULL, SAMPLING, "Python frames alone", FLAG(python_only)},
	{"interpreter-frames", 0, NULL, SAMPLING, "keep the interpreter's own C frames", FLAG(interpreter_frames)},
	{"hide-library", 0, "PATTERN", SAMPLING, "drop the native frames of libraries such as 'libffi*'; repeatable", .set = add_hidden_library},
	{"no-lines", 0, NULL, SAMPLING, "merge by function", FLAG(no_lines)},
	{"group-by", 0, "LIST", SAMPLING, "root frames of folded, text and flame graph output: container, unit, process, pid, thread, task, state, or none (process)", .set = set_groups},

	{"output", 'o', "FILE", FOR_RECORD, "repeatable; .pb.gz, .folded, .html, .svg, .txt, or - for standard output (brood-TIME.pb.gz and brood-TIME.html)", .set = add_output},
	{"format", 0, "NAME", FOR_RECORD, "whatever the ending: pprof, folded, html, svg, text", .set = set_format},

	{"output-dir", 0, "DIR", FOR_DAEMON, "where the profiles go (/var/lib/brood)", .set = set_output_dir},
	{"interval", 0, "TIME", FOR_DAEMON, "the length of each profile, from 1s (60s)", .set = set_interval},

	{"verbose", 'v', NULL, ~0U, "say more, the BPF verifier's log included", FLAG(verbose)},
	{"help", 'h', NULL, ~0U, "show this help", FLAG(help)},
};
/* clang-format on */

const struct option_spec *option_at(size_t index)
{
	return index < ARRAY_SIZE(specs) ? &specs[index] : NULL;
}

struct options options_default(enum command_bit command)
{
	return (struct options){
		.usual_frequency = command == FOR_DAEMON ? 19 : 99,
		.format_options = FORMAT_OPTIONS_DEFAULT,
		.output_dir = xstrdup("/var/lib/brood"),
		.interval_ns = 60 * NS_PER_S,
	};
}

static void free_strings(string_list *strings)
{
	array_each(string, strings)
		free(*string);
	array_free(strings);
}

void options_clear(struct options *options)
{
	array_free(&options->pids);
	free_strings(&options->hidden_libraries);
	free_strings(&options->outputs);
	free(TAKE_PTR(options->output_dir));
}

int options_check(const struct options *options)
{
	if (options->spawned && options->pids.count)
		return log_failure(
			-EINVAL,
			"--profile-spawned-processes can't be used with --pids. To follow what those processes start, use --children");
	if (options->children && !options->pids.count && !options->command)
		return log_failure(-EINVAL, "--children needs --pids, to say whose");
	if (options->period && !options->event)
		return log_failure(
			-EINVAL,
			"--period needs --event. To set the rate for time, use --frequency");
	if (options->frequency && options->event)
		return log_failure(
			-EINVAL,
			"--frequency can't be used with --event. To set a counter's rate, use --period");
	if (options->period && options->period < options->event->least_period)
		return log_failure(-EINVAL, "--period for %s must be %" PRIu64 " or more",
				   options->event->name, options->event->least_period);
	if (options->python_only && options->interpreter_frames)
		return log_failure(
			-EINVAL,
			"--python-only drops the frames that --interpreter-frames keeps. Use one of them");
	return 0;
}

struct capture_options options_for_capture(const struct options *options)
{
	uint64_t frequency = options->frequency ?: options->usual_frequency;

	return (struct capture_options){
		.event = options->event ?: &event_cpu_time,
		.period = options->event ? options->period ?: options->event->usual_period
					 : (NS_PER_S + frequency / 2) / frequency,
		.every_process = !options->pids.count && !options->command,
		.filter =
			{
				.python_only = options->python_only,
				.interpreter_frames = options->interpreter_frames,
				.no_lines = options->no_lines,
				.hidden_libraries =
					(const char *const *)options->hidden_libraries.items,
				.hidden_library_count = options->hidden_libraries.count,
			},
	};
}
