/* Sampling under one set of settings, for each command that samples. Errors are logged. */
#pragma once

#include "session/exit_watch.h"
#include "session/settings.h"

/* A zeroed one is closed. */
struct session {
	const struct session_settings *settings; /* borrowed */
	struct exit_watch *watch;
	struct capture *capture;
};

/* Comes before any other check, since without root the others would mislead. */
int session_check_host(void);

/*
 * Opens a capture of what is selected, and watches the processes that are named. Refuses a kernel
 * that this could hang, unless any is allowed. The first call must come after helpers_start(), and
 * before any thread starts.
 */
int session_open(const struct session_settings *settings, struct session *ret);

/* The same for a command that samples nothing. */
int session_open_without_capture(const struct session_settings *settings, struct session *ret);

void session_close(struct session *session);

/* Starts the capture, and tells the user what is being sampled. */
int session_start(struct session *session);

bool session_samples_all(const struct session *session);

/* Whether the processes that were named have all ended, and nothing else is selected. */
bool session_has_ended(struct session *session);

/* Closes the capture, which has been stopped, and gives the profile of its last batch. */
struct profile *session_finish(struct session *session);
