/* The commands, each in a file of its own. They return the exit status. */
#pragma once

#include "cli/options.h"

enum {
	EXIT_USAGE = 2,

	/* With a COMMAND, whose own status is passed on. These are the ones that env(1) uses. */
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	const char *name;
	enum command_bit bit;
	const char *arguments; /* for the usage line */
	const char *summary;
	int (*run)(const struct options *options);
};

int run_record(const struct options *options);
int run_daemon(const struct options *options);
int run_top(const struct options *options);
int run_report(const struct options *options);
int run_dump(const struct options *options);
int run_check(const struct options *options);
