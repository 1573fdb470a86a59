/* Going from one session to the next, so that no sample is missed or taken twice. */
#pragma once

#include "session/session.h"

/*
 * Replaces a session with one that has other settings, and gives the old one's last batch. If that
 * fails, which is logged, the old one goes on as if nothing had happened.
 */
int session_replace(struct session *session, const struct session_settings *settings,
		    struct batch **last);
