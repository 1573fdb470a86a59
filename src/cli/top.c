#include "top/top.h"

#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/command_line.h"
#include "top/view.h"

const struct option_spec top_options[] = {
	{"window", 0, "TIME", "how far back the view reaches, from 1s to 60s (10s)",
	 DURATION(top_settings, window_ns, NS_PER_S, 60 * NS_PER_S, "a time from 1s to 60s")},
	{},
};

static void settings_clear(struct top_settings *settings)
{
	session_settings_clear(&settings->session);
	filters_clear(&settings->filters);
}

static int run(struct command_line *line)
{
	cleanup(settings_clear) struct top_settings settings = {
		.session.sampling.usual_frequency = USUAL_FREQUENCY,
		.columns = TOP_COLUMNS,
	};

	if (!command_line_begin(line, &settings, &settings.session))
		return line->status;
	if (settings.window_ns && settings.session.sampling.mode == MODE_MEMORY)
		return log_failure(EXIT_USAGE,
				   "--mode memory shows what is resident now. Leave out --window");
	settings.window_ns = settings.window_ns ?: 10 * NS_PER_S;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return log_failure(
			EXIT_USAGE,
			"top needs a terminal. For a list in a file or a pipe, use `brood record -d 10 --format text -o -`");
	settings.filters.app_only |= settings.filters.own_code.count > 0;
	return top_run(&settings) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct topic topics[] = {
	SESSION_TOPICS(top_settings),
	TOPIC(filter, top_settings, filters),
	TOPIC(grouping, top_settings, columns),
	TOPIC(ranking, top_settings, listing),
	{.options = top_options},
	{},
};

const struct command top_command = {
	.name = "top",
	.summary = "Show the hottest functions, live",
	.topics = topics,
	.has_helpers = true,
	.run = run,
};
