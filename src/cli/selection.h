/* Applying the selection options, for each command that samples. Errors are logged. */
#pragma once

#include "cli/options.h"
#include "cli/watch.h"

/* Comes before any other check, since without root the others would mislead. */
int selection_check_host(void);

/*
 * Opens a capture of what the options select, and watches the processes that they name. Refuses a
 * kernel that this could hang, unless they allow any.
 */
int selection_open(const struct options *options, struct watch *watch, struct capture **ret);

/* Starts the capture, and tells the user what is being sampled. */
int selection_start(const struct options *options, struct capture *capture);
