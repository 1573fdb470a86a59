/* Taking stored profiles to one server, a part at a time. Losses are logged and counted. */
#pragma once

#include <stdatomic.h>

#include "daemon/metrics.h"
#include "daemon/push/queue.h"
#include "daemon/push/server.h"

/* Why a profile is to be tried again. */
struct failure {
	char *why; /* new text */
	uint64_t retry_after_ns;
};

struct uploader {
	struct push_server server;
	char *folder;
	struct queue queue;
	struct push_counts *counts;
	struct http *http;
};

/* Borrows the last two. No request lasts beyond the deadline, which may be brought forward. */
struct uploader uploader_for(const struct push_server *server, const char *folder,
			     struct push_counts *counts, const _Atomic uint64_t *deadline);
void uploader_clear(struct uploader *uploader);

/* Sends what the server has neither taken nor refused yet. Sets the failure only if it fails. */
bool uploader_deliver(struct uploader *uploader, const struct stored_name *name,
		      struct failure *failure);
