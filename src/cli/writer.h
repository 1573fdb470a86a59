/* The daemon's second thread, which names and stores batches so that sampling never waits for that.
 */
#pragma once

#include "capture/batch.h"
#include "store/folder.h"

struct writer;

/* Borrows the folder and the filter until it is finished. */
int writer_start(struct folder *folder, const struct frame_filter *filter, struct writer **ret);

/* Whether it has caught up enough to be given another batch. */
bool writer_has_room(struct writer *writer);

/* Takes over the batch. */
void writer_add(struct writer *writer, struct batch *batch);

/* Writes what is waiting, and frees the writer. Says whether every batch was stored. */
bool writer_finish(struct writer *writer);
