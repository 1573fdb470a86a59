#include "heap/heap.h"

#include "cli/command_line.h"

const struct option_spec heap_options[] = {
	{"duration", 'd', "TIME", "watch for this long, and show what grew: 30, 30s, 1.5m, 1h30m",
	 DURATION(heap_settings, duration_ns, 1, UINT64_MAX,
		  "a time above zero, such as 30, 30s, 1.5m, 2h or 500ms")},
	{"json", 0, NULL, "print JSON, for scripts", SWITCH(heap_settings, json)},
	{},
};

static void settings_clear(struct heap_settings *settings)
{
	session_settings_clear(&settings->session);
}

static int run(struct command_line *line)
{
	cleanup(settings_clear) struct heap_settings settings = {.session.sampling.usual_frequency =
									 USUAL_FREQUENCY};

	if (!command_line_begin(line, &settings, &settings.session))
		return line->status;
	return heap_run(&settings) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct topic topics[] = {
	TOPIC(selection, heap_settings, session.selection),
	TOPIC(kernel, heap_settings, session.sampling),
	{.options = heap_options},
	{},
};

const struct command heap_command = {
	.name = "heap",
	.summary = "Count Python's objects by type, and name the containers that grow",
	.operands = OPERANDS_PIDS,
	.topics = topics,
	.has_helpers = true,
	.run = run,
};
