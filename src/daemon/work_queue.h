/* The queue from the daemon's sampling thread to its writer. Work is done in its order. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "daemon/store/folder.h"

enum work_kind {
	WORK_NONE,
	WORK_BATCH,
	WORK_SETTINGS,
	WORK_REFUSED_RELOAD,
	WORK_FINISH,
};

/* Whoever takes it owns what it points to. */
struct work {
	enum work_kind kind;
	struct batch *batch;
	struct daemon_settings *settings;
	struct folders folders;
};

struct work_queue {
	pthread_mutex_t lock;
	pthread_cond_t added;
	ARRAY(struct work) waiting;
};

#define WORK_QUEUE_EMPTY \
	((struct work_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .added = PTHREAD_COND_INITIALIZER})

void work_queue_add(struct work_queue *queue, struct work work);
size_t work_queue_count(struct work_queue *queue);

/* Waits for the next. With a timeout other than 0, it may give WORK_NONE. */
struct work work_queue_take(struct work_queue *queue, uint64_t timeout_ns);
