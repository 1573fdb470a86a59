/* How the daemon's settings were understood, in words. */
#pragma once

#include "cli/options.h"

/*
 * New text, or NULL for a setting that can mean only what it says. `value` is the last that it was
 * given, and `options` are what all settings add up to.
 */
char *config_meaning(const struct option_spec *spec, const char *value,
		     const struct options *options);
