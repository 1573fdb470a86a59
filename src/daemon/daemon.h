/* One profile each interval, until it is stopped. */
#pragma once

#include "daemon/settings.h"

/* Gives a reference to the settings as they are now, or logs what is wrong with them. */
typedef int daemon_loader(void *context, struct daemon_settings **ret);

/*
 * Runs until SIGINT, SIGTERM or the end of the duration, and calls `load` at each SIGHUP. It must
 * come after helpers_start(), and before any thread starts. Fails if it can't start, or loses a
 * profile. Errors are logged.
 */
int daemon_run(struct daemon_settings *settings, daemon_loader *load, void *context);
