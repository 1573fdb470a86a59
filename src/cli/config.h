/* The daemon's settings, from its flags, its environment and its file. */
#pragma once

#include "cli/command_line.h"
#include "daemon/settings.h"

/* Each option comes whole from the first of the three that has it. Both log what is wrong. */
int config_load(const assignment_list *flags, struct daemon_settings **ret);

/*
 * Writes the options that were given, as a configuration file. How each was understood goes to
 * standard error, as comments, since scripts read the rest line by line.
 */
int config_write(const assignment_list *flags, FILE *out);

/* Whether the daemon's option can stand in the file. */
bool config_allows(const struct option_spec *spec);
