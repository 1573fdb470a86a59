#include "daemon/daemon.h"

#include <string.h>

#include "base/helper.h"
#include "base/log.h"
#include "cli/config.h"
#include "output/format.h"

static int check_config(const assignment_list *flags)
{
	int r;

	if (config_write(flags, stdout) < 0)
		return EXIT_USAGE;
	r = format_finish(stdout);
	return r < 0 ? log_failure(EXIT_FAILURE, "cannot write the settings: %s", strerror(-r))
		     : EXIT_SUCCESS;
}

static int load(void *flags, struct daemon_settings **ret)
{
	return config_load(flags, ret);
}

static int run(struct command_line *line)
{
	cleanup(daemon_settings_unrefp) struct daemon_settings *flags_alone = daemon_settings_new();
	cleanup(daemon_settings_unrefp) struct daemon_settings *settings = NULL;

	if (!command_line_begin(line, flags_alone, NULL))
		return line->status;
	helpers_warn_of_stalls(); /* the other commands say it in their output */
	log_suit_journal();
	if (assignments_find(&line->flags, "check-config"))
		return check_config(&line->flags);
	if (config_load(&line->flags, &settings) < 0)
		return EXIT_USAGE;
	return daemon_run(settings, load, &line->flags) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct topic topics[] = {
	SESSION_TOPICS(daemon_settings),
	TOPIC(times, daemon_settings, session.sampling),
	{.options = overhead_options},
	TOPIC(grouping, daemon_settings, format_options.groups),
	{.options = daemon_options},
	TOPIC(push, daemon_settings, push),
	{},
};

const struct command daemon_command = {
	.name = "daemon",
	.summary = "Profile until stopped, and write one profile each interval",
	.topics = topics,
	.has_helpers = true,
	.run = run,
};
