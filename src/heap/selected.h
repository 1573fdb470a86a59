/* Which running processes a selection comes to. Errors are logged. */
#pragma once

#include "session/session.h"

/*
 * Opens a session without a capture, and fills an empty list. Only containers, units and cgroups
 * need the kernel's programs, which take longer to load than most heaps to read.
 */
int selected_list(const struct session_settings *settings, struct session *session, pid_list *pids);
