#include "daemon/push/sender.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/random.h"
#include "base/shortage.h"
#include "daemon/push/uploader.h"

#define FIRST_PAUSE_NS NS_PER_S
#define LONGEST_PAUSE_NS (300 * NS_PER_S)
#define REMIND_EVERY_NS (600 * NS_PER_S)
#define NEVER ((uint64_t)INT64_MAX)

struct sender {
	struct uploader uploader;
	struct sender *predecessor;
	pthread_t thread;
	bool running;
	sem_t woken;
	_Atomic uint64_t deadline; /* NEVER, until it is told to stop */
	atomic_bool is_relieved;   /* by a successor, to which it leaves the queue */

	/* Only the thread changes these. */
	_Atomic uint64_t pause_ns; /* 0 while all is well */
	uint64_t resume_at, remind_at;
};

/* From half of it up, so that a fleet doesn't come back to a server all at once. */
static uint64_t jittered(uint64_t ns)
{
	return ns - random_below(ns / 2);
}

static void back_off(struct sender *sender, const struct failure *failure)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool is_news = !sender->pause_ns || now >= sender->remind_at;
	enum log_level level = is_news ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG;
	const char *url = sender->uploader.server.url;

	sender->uploader.counts->failed++;
	sender->pause_ns = MIN(sender->pause_ns * 2 ?: FIRST_PAUSE_NS, LONGEST_PAUSE_NS);
	sender->resume_at = now + MAX(jittered(sender->pause_ns), failure->retry_after_ns);
	if (is_news)
		sender->remind_at = now + REMIND_EVERY_NS;
	if (sender->deadline != NEVER)
		log_message(level, "cannot send to %s: %s. Profiles wait on disk", url,
			    failure->why);
	else
		log_message(
			level,
			"cannot send to %s: %s. Profiles wait on disk; the next try is in %.1f s",
			url, failure->why, ns_to_seconds(sender->resume_at - now));
}

static void send_one(struct sender *sender, const struct stored_name *name)
{
	struct failure failure = {};
	int r = uploader_deliver(&sender->uploader, name, &failure)
			? queue_remove(&sender->uploader.queue, name)
			: 0;

	if (r < 0)
		failure.why = xasprintf("cannot note in %s what is sent: %s",
					sender->uploader.folder, strerror(-r));
	if (failure.why) {
		back_off(sender, &failure);
		free(failure.why);
	} else if (sender->pause_ns) {
		sender->pause_ns = 0;
		log_info("%s answers again", sender->uploader.server.url);
	}
}

/* Returns when to go on, if no new profile comes first. */
static uint64_t send_queued(struct sender *sender)
{
	autoarray ticket_list tickets = queue_list(&sender->uploader.queue);

	array_each(name, &tickets) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (sender->is_relieved || now >= sender->deadline)
			break;
		if (now >= sender->resume_at)
			send_one(sender, name);
		if (sender->pause_ns)
			return sender->resume_at;
	}
	return NEVER;
}

static void *work(void *context)
{
	struct sender *sender = context;

	if (sender->predecessor)
		sender_join(TAKE_PTR(sender->predecessor), NEVER);
	for (;;) {
		/* Read before the queue is, so that the last round includes the last profile. */
		bool is_last_round = sender->deadline != NEVER;
		struct timespec until = ns_to_timespec(send_queued(sender));

		if (is_last_round)
			return NULL;
		sem_clockwait(&sender->woken, CLOCK_MONOTONIC, &until);
	}
}

struct sender *sender_start(const struct push_server *server, const char *folder,
			    struct push_counts *counts, struct sender *predecessor)
{
	struct sender *sender = xnew(struct sender);
	int error;

	sender->predecessor = predecessor;
	if (predecessor && strcmp(predecessor->uploader.folder, folder) == 0)
		predecessor->is_relieved = true;
	sender->deadline = NEVER;
	sender->uploader = uploader_for(server, folder, counts, &sender->deadline);
	sem_init(&sender->woken, false, 0);
	error = pthread_create(&sender->thread, NULL, work, sender);
	sender->running = !error;
	if (error)
		log_error("cannot start to send to %s: %s. Profiles wait on disk for a reload",
			  sender->uploader.server.url, shortage_explain_thread(-error));
	return sender;
}

void sender_wake(struct sender *sender)
{
	sem_post(&sender->woken);
}

bool sender_is_well(const struct sender *sender)
{
	return sender->running && !sender->pause_ns;
}

void sender_stop(struct sender *sender, uint64_t deadline)
{
	sender->deadline = deadline;
	sender_wake(sender);
}

bool sender_join(struct sender *sender, uint64_t limit)
{
	/* On the wall clock, since that is the join that ThreadSanitizer knows. */
	uint64_t left = limit - MIN(limit, clock_ns(CLOCK_MONOTONIC));
	struct timespec until = ns_to_timespec(clock_ns(CLOCK_REALTIME) + left);

	if (sender->running && pthread_timedjoin_np(sender->thread, NULL, &until) != 0)
		return false;
	if (sender->predecessor && !sender_join(sender->predecessor, limit))
		return false;
	uploader_clear(&sender->uploader);
	sem_destroy(&sender->woken);
	free(sender);
	return true;
}
