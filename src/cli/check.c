#include "record/check.h"

#include "cli/command_line.h"

static int run(struct command_line *line)
{
	cleanup(rule_options_clear) struct rule_options options = {};
	cleanup(rule_set_freep) struct rule_set *rules = NULL;

	if (!command_line_begin(line, &options, NULL))
		return line->status;
	if (rule_set_load(&options, &rules) < 0)
		return EXIT_USAGE;
	return check_run(rules) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct topic topics[] = {
	{.options = label_options},
	{},
};

const struct command check_command = {
	.name = "check",
	.summary = "Say whether this host, and each Python on it, can be profiled",
	.topics = topics,
	.has_helpers = true,
	.run = run,
};
