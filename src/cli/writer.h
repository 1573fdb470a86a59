/* The daemon's second thread, which names and stores batches so that sampling never waits. */
#pragma once

#include "capture/batch.h"
#include "cli/config.h"
#include "daemon/metrics.h"

struct writer;

/* Takes over the folder, even if it fails. Borrows the counts, for the metrics. */
int writer_start(struct config *config, struct folder *folder,
		 const struct overhead_counts *overhead, struct writer **ret);

/* Whether it has caught up enough to be given another batch. */
bool writer_has_room(struct writer *writer);

/* Takes over the batch. */
void writer_add(struct writer *writer, struct batch *batch);

/* For the batches added from now on. Takes over the folder; NULL keeps the one in use. */
void writer_reload(struct writer *writer, struct config *config, struct folder *folder);

/* Lets the metrics tell of it. */
void writer_note_refused_reload(struct writer *writer);

/* Writes what is waiting, and frees the writer. Says whether every batch was stored. */
bool writer_finish(struct writer *writer);
