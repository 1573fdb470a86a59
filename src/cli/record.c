#include "record/record.h"

#include <errno.h>

#include "base/log.h"
#include "cli/command_line.h"

static void settings_clear(struct record_settings *settings)
{
	session_settings_clear(&settings->session);
	filters_clear(&settings->filters);
	outputs_clear(&settings->outputs);
}

static int check_questions_of_time(const struct record_settings *settings)
{
	const struct sampling *sampling = &settings->session.sampling;
	bool is_memory = sampling->mode == MODE_MEMORY;
	const char *flag = is_memory ? "--mode memory" : "--event";

	if (!is_memory && !sampling->event)
		return 0;
	if (is_memory ? !outputs_take_levels(&settings->outputs)
		      : outputs_need_timeline(&settings->outputs))
		return log_failure(
			-EINVAL,
			"a timeline shows time, and %s counts something else. Write another format, or leave out %s",
			flag, flag);
	if (!call_query_is_empty(&settings->calls))
		return log_failure(
			-EINVAL,
			"calls are measured in time, and %s counts something else. Leave out %s",
			flag, flag);
	return 0;
}

static int run(struct command_line *line)
{
	cleanup(settings_clear) struct record_settings settings = {
		.session.sampling.usual_frequency = USUAL_FREQUENCY,
		.outputs.options = FORMAT_OPTIONS_DEFAULT,
	};

	if (!command_line_begin(line, &settings, &settings.session))
		return line->status;
	if (outputs_resolve(&settings.outputs) < 0 || call_options_check(&settings.calls) < 0 ||
	    listing_options_finish(&settings.outputs, &settings.filters, &settings.session.filter) <
		    0 ||
	    check_questions_of_time(&settings) < 0)
		return EXIT_USAGE;
	settings.session.sampling.times = settings.session.sampling.mode != MODE_MEMORY;
	settings.session.sampling.unique_task_names = outputs_need_timeline(&settings.outputs);
	return record_run(&settings);
}

static const struct topic topics[] = {
	SESSION_TOPICS(record_settings),
	TOPIC(times, record_settings, session.sampling),
	TOPIC(filter, record_settings, filters),
	TOPIC(grouping, record_settings, outputs.options.groups),
	LISTING_TOPICS(record_settings, outputs.options),
	TOPIC(call, record_settings, calls),
	TOPIC(record_output, record_settings, outputs),
	{},
};

const struct command record_command = {
	.name = "record",
	.summary = "Take one profile: of the host, of some processes, or of a command",
	.operands = OPERANDS_COMMAND,
	.topics = topics,
	.has_helpers = true,
	.run = run,
};
