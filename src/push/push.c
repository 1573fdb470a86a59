#include "push/push.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/random.h"
#include "push/courier.h"

#define FIRST_PAUSE_NS NS_PER_S
#define LONGEST_PAUSE_NS (300 * NS_PER_S)
#define STOP_GRACE_NS (3 * NS_PER_S)
#define REMIND_EVERY_NS (600 * NS_PER_S)
#define NEVER UINT64_MAX

struct sender {
	struct push *push;
	struct queue queue;
	struct courier *courier;
	pthread_t thread;
	bool running;
	int wake_fd;

	/* The thread's own. Times are on CLOCK_MONOTONIC. */
	uint64_t pause_ns; /* 0 while all is well */
	uint64_t resume_at, remind_at;
	size_t waiting;
};

struct push {
	char *folder;
	struct push_counts *counts;
	_Atomic uint64_t deadline; /* NEVER, until it is told to stop */
	struct sender senders[PROTOCOL_COUNT];
	size_t sender_count;
};

static void set_waiting(struct sender *sender, size_t count)
{
	sender->push->counts->waiting += count - sender->waiting;
	sender->waiting = count;
}

/* From half of it up, so that a fleet doesn't come back to a server all at once. */
static uint64_t jittered(uint64_t ns)
{
	return ns - random_below(ns / 2);
}

static void back_off(struct sender *sender, const struct setback *setback)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool is_news = !sender->pause_ns || now >= sender->remind_at;

	sender->push->counts->failed++;
	sender->pause_ns = MIN(sender->pause_ns * 2 ?: FIRST_PAUSE_NS, LONGEST_PAUSE_NS);
	sender->resume_at = now + jittered(sender->pause_ns);
	sender->resume_at = MAX(sender->resume_at, now + setback->retry_after_ns);
	if (is_news)
		sender->remind_at = now + REMIND_EVERY_NS;
	log_message(is_news ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
		    "cannot send to %s: %s. Profiles wait on disk; the next try is in %.1f s",
		    courier_url(sender->courier), setback->why,
		    ns_to_seconds(sender->resume_at - now));
}

static void send_one(struct sender *sender, const struct stored_name *name)
{
	struct setback setback = {};
	int r = courier_deliver(sender->courier, name, &setback)
			? queue_remove(&sender->queue, name)
			: 0;

	if (r < 0)
		setback.why = xasprintf("cannot note in %s what is sent: %s", sender->queue.folder,
					strerror(-r));
	if (setback.why) {
		back_off(sender, &setback);
		free(setback.why);
		return;
	}
	if (TAKE(sender->pause_ns, 0))
		log_info("%s answers again", courier_url(sender->courier));
	set_waiting(sender, sender->waiting - 1);
}

static void send_waiting(struct sender *sender)
{
	size_t deleted;
	autoarray ticket_list tickets = queue_list(&sender->queue, &deleted);

	set_waiting(sender, tickets.count);
	sender->push->counts->dropped += deleted;
	if (deleted)
		log_warning(
			"profiles that were deleted before %s took them: %zu. See --keep and --max-size",
			courier_url(sender->courier), deleted);
	array_each(name, &tickets) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now < sender->resume_at || now >= sender->push->deadline)
			break;
		send_one(sender, name);
	}
}

/* Until there is a new profile, a pause is over, or it is time to stop. */
static void rest(struct sender *sender)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t left = sender->resume_at - MIN(now, sender->resume_at);
	eventfd_t count;

	poll(&(struct pollfd){sender->wake_fd, POLLIN, 0}, 1,
	     sender->waiting ? (int)(left / NS_PER_MS) + 1 : -1);
	eventfd_read(sender->wake_fd, &count);
}

static void *work(void *context)
{
	struct sender *sender = context;

	for (;; rest(sender)) {
		/* Read before the queue is, so that the last round includes the last profile. */
		bool is_last_round = sender->push->deadline != NEVER;

		send_waiting(sender);
		if (is_last_round)
			break;
	}
	if (sender->waiting)
		log_info("profiles that still wait on disk for %s: %zu",
			 courier_url(sender->courier), sender->waiting);
	set_waiting(sender, 0);
	return NULL;
}

struct push *push_start(const struct push_settings *settings, const char *folder,
			struct push_counts *counts)
{
	struct push *push = xnew(struct push);

	push->folder = xstrdup(folder);
	push->counts = counts;
	push->deadline = NEVER;
	array_each(target, &settings->targets) {
		struct sender *sender = &push->senders[push->sender_count++];
		int error;

		sender->push = push;
		sender->queue = (struct queue){push->folder, target_protocol(*target)->name};
		sender->courier =
			courier_new(settings, *target, &sender->queue, counts, &push->deadline);
		sender->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		error = sender->wake_fd < 0 ? errno
					    : pthread_create(&sender->thread, NULL, work, sender);
		sender->running = !error;
		if (error)
			log_error(
				"cannot start to send to %s: %s. Profiles wait on disk for a reload",
				courier_url(sender->courier), strerror(error));
	}
	return push;
}

void push_add(struct push *push, const char *file)
{
	struct stored_name name;

	if (!stored_name_parse(file, &name))
		return;
	for (size_t i = 0; i < push->sender_count; i++) {
		struct sender *sender = &push->senders[i];
		int r = queue_add(&sender->queue, &name);

		if (r < 0) {
			push->counts->dropped++;
			log_warning("%s won't be sent to %s, since it can't be queued: %s", file,
				    courier_url(sender->courier), strerror(-r));
		}
		eventfd_write(sender->wake_fd, 1);
	}
}

void push_stop(struct push *push)
{
	if (!push)
		return;
	push->deadline = clock_ns(CLOCK_MONOTONIC) + STOP_GRACE_NS;
	for (size_t i = 0; i < push->sender_count; i++)
		eventfd_write(push->senders[i].wake_fd, 1);
	for (size_t i = 0; i < push->sender_count; i++) {
		struct sender *sender = &push->senders[i];

		if (sender->running)
			pthread_join(sender->thread, NULL);
		courier_free(sender->courier);
		closep(&sender->wake_fd);
	}
	free(push->folder);
	free(push);
}
