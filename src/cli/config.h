/* The daemon's options, from its flags, its environment and its file. They never change. */
#pragma once

#include "cli/options.h"

struct config;

/* Each option comes whole from the first of the three that has it. Logs what is wrong. */
int config_load(const struct options *flags, struct config **ret);

/* Whether the option can stand in the file. */
bool config_allows(const struct option_spec *spec);

/* Any thread may hold a reference. */
/* For a reload: limits that it leaves as they were keep the time at which they were set. */
void config_follow(struct config *config, const struct config *old);

struct config *config_ref(struct config *config);
void config_unref(struct config *config);
DEFINE_CLEANUP(struct config *, config_unref);

const struct options *config_options(const struct config *config);

/* Whether they differ only in options that are the daemon's own, and so not about sampling. */
bool config_sample_alike(const struct config *a, const struct config *b);

/*
 * Writes those that were given, as a configuration file. How each was understood goes to standard
 * error, as comments, since scripts read the rest line by line.
 */
void config_write(const struct config *config, FILE *out);
