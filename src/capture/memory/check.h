/* Compares an account with its living process: for freed pages, and for the kernel's figure. */
#pragma once

#include "capture/memory/account.h"

/* Takes in all the kernel's records until now. */
struct drainer {
	void (*drain)(void *context);
	void *context;
};

/* Whether its records have strayed so far from the last check that one is worth it now. */
bool account_needs_check(const struct account *account);

/* -ESRCH if the process has ended. After any other error it may list pages that were freed. */
int account_check(struct account *account, struct drainer drainer);

/* After a check: whether what has no stack has grown by more than chance, since this last said so.
 */
bool account_lost_track(struct account *account);
