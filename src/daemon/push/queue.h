/*
 * Which stored profiles a server has yet to be sent.
 *
 * Each has a ticket beside it, such as `.brood-push-otlp-20261225T051000Z`: an empty file, or one
 * that holds the numbers of its progress. Unlike a note of the last profile that was sent,
 * tickets are still right after the clock has been set back.
 */
#pragma once

#include "base/array.h"
#include "daemon/push/progress.h"
#include "output/stored_name.h"

/* The folder is opened anew each time, since it may vanish and come back. */
struct queue {
	const char *folder, *protocol;
};

typedef ARRAY(struct stored_name) ticket_list;

int queue_add(const struct queue *queue, const struct stored_name *name);
int queue_remove(const struct queue *queue, const struct stored_name *name);

/* The tickets whose profiles are there, the oldest first. */
ticket_list queue_list(const struct queue *queue);

/* Removes the others, and counts them. Not while a profile is about to join its ticket. */
size_t queue_sweep(const struct queue *queue);

/* If this can't be noted or read, all that follows is that some requests are sent twice. */
void queue_note_progress(const struct queue *queue, const struct stored_name *name,
			 struct progress progress);
struct progress queue_progress(const struct queue *queue, const struct stored_name *name);
