/* The daemon's second thread, which names and stores batches so that sampling never waits. */
#pragma once

#include "capture/batch.h"
#include "daemon/metrics.h"
#include "daemon/settings.h"

struct writer;

/* Borrows the counts, for the metrics. The first thing to do with it is to configure it. */
int writer_start(const struct overhead_counts *overhead, struct writer **ret);

/* For the batches added from now on. Takes over the folders; each NULL keeps the one in use. */
void writer_configure(struct writer *writer, struct daemon_settings *settings,
		      struct folders folders);

/* Whether it has caught up enough to be given another batch. */
bool writer_has_room(struct writer *writer);

/* Takes over the batch. */
void writer_add(struct writer *writer, struct batch *batch);

/* Lets the metrics tell of it. */
void writer_note_refused_reload(struct writer *writer);

/* Writes what is waiting, and frees the writer. -EIO unless every batch was stored. */
int writer_finish(struct writer *writer);
