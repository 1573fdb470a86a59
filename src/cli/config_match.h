/* The daemon's options as people spell them in a file or in the environment. */
#pragma once

#include "cli/option.h"

/* The option whose name is the fewest edits away. Case, `_` for `-` and a leading `--` are free. */
const struct option_spec *config_match_name(const char *name, size_t *edits);

/*
 * The value as the option takes it: a switch's as "yes" or "no", and any other's tidied. Returns
 * NULL, or what the value should have been.
 */
const char *config_match_value(const struct option_spec *spec, const char *value, char **ret);
