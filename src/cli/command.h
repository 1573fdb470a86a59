/* The commands, each in a file of its own, and the options that they take. */
#pragma once

#include "cli/topics.h"

#define EXIT_USAGE 2

enum operands {
	OPERANDS_NONE,
	OPERANDS_COMMAND,
	OPERANDS_INPUTS,
	OPERANDS_PIDS, /* as if each followed --pids */
};

struct command_line;

struct command {
	const char *name, *summary;
	enum operands operands;
	const struct topic *topics;
	bool has_helpers; /* as all that look at processes must */

	/* Returns the exit status. */
	int (*run)(struct command_line *line);
};

extern const struct command record_command, daemon_command, top_command, report_command,
	dump_command, heap_command, check_command;

/* In the order of the help, and then NULL. */
extern const struct command *const commands[];

#define command_each(command) \
	for (const struct command *const *next_ = commands, *command; ((command) = *next_++);)

/* In the order of the help, from NULL to NULL. For no command, the options of all. */
const struct option_spec *command_next_option(const struct command *command,
					      const struct option_spec *previous);

#define command_each_option(spec, command)                                                \
	for (const struct option_spec *spec = command_next_option(command, NULL); (spec); \
	     (spec) = command_next_option(command, spec))

bool command_takes(const struct command *command, const struct option_spec *spec);

/* Where the option's field lies within the command's settings. */
void *command_field(const struct command *command, const struct option_spec *spec, void *settings);
