/* Going from one session to the next, so that no sample is missed or taken twice. */
#pragma once

#include "session/session.h"

typedef ARRAY(struct batch *) batch_list;

/* Ends the sampling, and adds the last batch and those of OOM kills that haven't been taken. */
void session_take_last(struct session *session, batch_list *last);

/*
 * Replaces a session with one that has other settings, and gives the old one's last batches. If
 * that fails, which is logged, the old one goes on as if nothing had happened.
 */
int session_replace(struct session *session, const struct session_settings *settings,
		    batch_list *last);
