#include "record/check.h"

#include "cli/command_line.h"

static int run(struct command_line *line)
{
	if (!command_line_begin(line, NULL, NULL))
		return line->status;
	return check_run() < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command check_command = {
	.name = "check",
	.summary = "Say whether this host, and each Python on it, can be profiled",
	.has_helpers = true,
	.run = run,
};
