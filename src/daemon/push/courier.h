/* Taking stored profiles to one server, a part at a time. Losses are logged and counted. */
#pragma once

#include <stdatomic.h>

#include "daemon/metrics.h"
#include "daemon/push/queue.h"
#include "daemon/push/settings.h"

/* Why a profile is to be tried again. */
struct setback {
	char *why; /* new text */
	uint64_t retry_after_ns;
};

struct courier;

/* Borrows the last three. No request lasts beyond the deadline, which may be brought forward. */
struct courier *courier_new(const struct push_settings *settings, const char *target,
			    const struct queue *queue, struct push_counts *counts,
			    const _Atomic uint64_t *deadline);
void courier_free(struct courier *courier);

const char *courier_url(const struct courier *courier);

/* Sends what the server has neither taken nor refused yet. Sets the setback only if it fails. */
bool courier_deliver(struct courier *courier, const struct stored_name *name,
		     struct setback *setback);
