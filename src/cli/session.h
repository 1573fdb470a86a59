/* The daemon's sampling under one set of settings. Errors are logged. */
#pragma once

#include "cli/config.h"
#include "cli/watch.h"

struct session {
	struct config *config; /* which the capture borrows from */
	struct watch *watch;
	struct capture *capture;
};

/* Starts to sample. The first call must come before any thread starts. */
int session_start(struct config *config, struct session *ret);

/*
 * Replaces a session with one that has other settings, and gives the old one's last batch. No
 * sample is missed or taken twice. If that fails, the old one goes on as if nothing had happened.
 */
int session_replace(struct session *session, struct config *config, struct batch **last);

void session_clear(struct session *session);
