/* The command line. Options are never abbreviated, so that a new one can't break a script. */
#pragma once

#include "cli/command.h"

struct assignment {
	const struct option_spec *spec;
	const char *value; /* "yes" or "no" for a switch */
};

typedef ARRAY(struct assignment) assignment_list;

struct command_line {
	const struct command *command;
	char *const *words; /* that follow its name, up to a NULL */

	/* What was found in them. */
	assignment_list flags;
	char *const *program; /* what follows `--`, or NULL */
	string_list inputs;

	int status; /* to exit with, if the command is not to run */
};

/*
 * Reads the flags into the command's settings, checks the session among them unless that is NULL,
 * and gets the process ready. False if that is all: it has shown the help, or logged an error.
 */
bool command_line_begin(struct command_line *line, void *settings,
			struct session_settings *session);

/* Takes the command's exit status, and returns brood's. */
int command_line_end(struct command_line *line, int status);

/* The last value that the option of this name was given, or NULL. */
const char *assignments_find(const assignment_list *assignments, const char *name);
