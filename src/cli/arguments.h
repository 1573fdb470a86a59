/* The command line. Options are never abbreviated, so that a new one can't break a script. */
#pragma once

#include "cli/command.h"

/* Reads what follows the command's name, up to the NULL. Logs what is wrong, if anything is. */
int arguments_parse(const struct command *command, char *const *arguments, struct options *options);

void arguments_help(const struct command *command, FILE *out);
