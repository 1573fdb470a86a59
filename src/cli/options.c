#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "top/view.h"

static const struct option_spec general_options[] = {
	{"verbose", 'v', NULL, ~0U, "say more, the BPF verifier's log included", FLAG(verbose)},
	{"help", 'h', NULL, ~0U, "show this help", FLAG(help)},
	{},
};

static const struct option_spec *const topics[] = {
	selection_options, sampling_options, output_options, report_options,
	daemon_options,	   push_options,     top_options,    general_options,
};

const struct option_spec *option_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_SIZE(topics); i++)
		for (const struct option_spec *spec = topics[i]; spec->name; spec++)
			if (index-- == 0)
				return spec;
	return NULL;
}

struct options options_default(enum command_bit command)
{
	return (struct options){
		.usual_frequency = command == FOR_DAEMON ? 19 : 99,
		.mode = command == FOR_DUMP ? MODE_WALL : MODE_CPU,
		.format_options = command == FOR_TOP ? TOP_COLUMNS : FORMAT_OPTIONS_DEFAULT,
		.window_ns = 10 * NS_PER_S,
		.output_dir = xstrdup("/var/lib/brood"),
		.interval_ns = 60 * NS_PER_S,
		.retention = {.keep_ns = NS_PER_S * 7 * 86400, .max_size = MIB(1024)},
	};
}

static void free_strings(string_list *strings)
{
	array_each(string, strings)
		free(*string);
	array_free(strings);
}

static void report_options_clear(struct report_options *options)
{
	free_strings(&options->inputs);
	free_strings(&options->bases);
	free_strings(&options->focus);
	free(TAKE_PTR(options->since));
	free(TAKE_PTR(options->until));
	free(TAKE_PTR(options->diff_since));
	free(TAKE_PTR(options->diff_until));
}

void options_clear(struct options *options)
{
	array_free(&options->pids);
	selector_clear(&options->selector);
	free_strings(&options->hidden_libraries);
	free_strings(&options->outputs);
	report_options_clear(&options->report);
	free(TAKE_PTR(options->output_dir));
	free(TAKE_PTR(options->config_file));
	free(TAKE_PTR(options->metrics_file));
	array_free(&options->other_formats);
	push_settings_clear(&options->push);
	array_free(&options->given);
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
	if (options->event && options->mode != MODE_CPU)
		return log_failure(-EINVAL,
				   "--event counts what happens on a CPU. Leave out --mode");
	if (options->tasks && options->mode != MODE_WALL)
		return log_failure(-EINVAL, "--tasks shows what tasks wait for. Add --mode wall");
	if (options->period && options->period < options->event->least_period)
		return log_failure(-EINVAL, "--period for %s must be %" PRIu64 " or more",
				   options->event->name, options->event->least_period);
	if (options->python_only && options->interpreter_frames)
		return log_failure(
			-EINVAL,
			"--python-only drops the frames that --interpreter-frames keeps. Use one of them");
	return push_settings_check(&options->push);
}

struct capture_options options_for_capture(const struct options *options)
{
	uint64_t frequency = options->frequency ?: options->usual_frequency;

	return (struct capture_options){
		.mode = options->mode,
		.tasks = options->tasks,
		.each_task = options->each_task,
		.event = options->event ?: &event_cpu_time,
		.period = options->event ? options->period ?: options->event->usual_period
					 : (NS_PER_S + frequency / 2) / frequency,
		.every_process = !options->pids.count && !options->command &&
				 selector_is_empty(&options->selector),
		.selector = &options->selector,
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
