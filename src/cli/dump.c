#include "record/dump.h"

#include "cli/command_line.h"

const struct option_spec dump_options[] = {
	{"json", 0, NULL, "print JSON, for scripts", SWITCH(dump_settings, json)},
	{"merge", 0, NULL,
	 "print equal stacks once, and first those that are likely to be the cause",
	 SWITCH(dump_settings, merge)},
	{"locals", 0, NULL,
	 "add local variables: short values of plain types, and the type of others",
	 SWITCH(dump_settings, locals)},
	{},
};

static void settings_clear(struct dump_settings *settings)
{
	session_settings_clear(&settings->session);
}

static int run(struct command_line *line)
{
	cleanup(settings_clear) struct dump_settings settings = {.session.sampling = DUMP_SAMPLING};

	if (!command_line_begin(line, &settings, &settings.session))
		return line->status;
	return dump_run(&settings) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct topic topics[] = {
	SESSION_TOPICS(dump_settings, .lacks = NEEDS_TIME),
	{.options = dump_options},
	{},
};

const struct command dump_command = {
	.name = "dump",
	.summary = "Show what every selected thread is doing now",
	.operands = OPERANDS_PIDS,
	.topics = topics,
	.has_helpers = true,
	.run = run,
};
