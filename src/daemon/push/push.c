#include "daemon/push/push.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "daemon/push/queue.h"
#include "daemon/push/sender.h"

/* For requests. What is left of the limit is for threads to end, past which they are abandoned. */
#define GRACE_NS (1700 * NS_PER_MS)
#define FINISH_LIMIT_NS (2 * NS_PER_S)

/* One for each protocol. */
struct lane {
	struct sender *sender; /* the latest, which may have been told to stop */
	struct queue queue;
	char *url;	 /* NULL unless the settings name a server */
	int queue_error; /* for the profile that is prepared */
};

struct push {
	char *folder;
	struct lane lanes[PROTOCOL_COUNT];
	struct push_counts counts; /* which the senders add to */
	struct stored_name prepared, newest;
	uint64_t limit; /* once it is stopped */
};

#define each_lane(lane, push) \
	for (struct lane *lane = (push)->lanes; (lane) < (push)->lanes + PROTOCOL_COUNT; (lane)++)

struct push *push_new(void)
{
	return xnew(struct push);
}

static void stop_senders(struct push *push)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + GRACE_NS;

	each_lane(lane, push)
		if (lane->url)
			sender_stop(lane->sender, deadline);
}

void push_configure(struct push *push, const struct push_settings *settings, const char *folder)
{
	stop_senders(push);
	each_lane(lane, push)
		free(TAKE_PTR(lane->url));
	free(TAKE(push->folder, xstrdup(folder)));

	array_each(server, &settings->servers) {
		struct lane *lane = &push->lanes[server->protocol->id];

		lane->url = xstrdup(server->url);
		lane->queue = (struct queue){push->folder, server->protocol->name};
		lane->sender = sender_start(server, folder, &push->counts, lane->sender);
	}
}

void push_prepare(struct push *push, const struct stored_name *name)
{
	push->prepared = *name;
	each_lane(lane, push)
		if (lane->url)
			lane->queue_error = queue_add(&lane->queue, name);
}

void push_commit(struct push *push)
{
	autofree char *file = stored_name_format(&push->prepared);

	push->newest = push->prepared;
	each_lane(lane, push) {
		if (!lane->url)
			continue;
		if (lane->queue_error < 0) {
			push->counts.dropped++;
			log_warning("%s won't be sent to %s, since it can't be queued: %s", file,
				    lane->url, strerror(-lane->queue_error));
		}
		sender_wake(lane->sender);
	}
}

void push_cancel(struct push *push)
{
	each_lane(lane, push)
		if (lane->url)
			queue_remove(&lane->queue, &push->prepared);
}

/* The newest profile is on its way rather than waiting, unless something holds it up. */
static size_t count_waiting(struct push *push, const struct lane *lane)
{
	size_t deleted = queue_sweep(&lane->queue);
	autoarray ticket_list tickets = queue_list(&lane->queue);

	push->counts.dropped += deleted;
	if (deleted)
		log_warning(
			"profiles that were deleted before %s took them: %zu. See --keep and --max-size",
			lane->url, deleted);
	if (tickets.count == 1 && stored_name_compare(tickets.items, &push->newest) == 0 &&
	    lane->sender && sender_is_well(lane->sender))
		return 0;
	return tickets.count;
}

void push_count(struct push *push, struct push_counts *counts)
{
	each_lane(lane, push)
		if (lane->url)
			counts->waiting += count_waiting(push, lane);
	counts->accepted += push->counts.accepted;
	counts->refused += push->counts.refused;
	counts->failed += push->counts.failed;
	counts->dropped += push->counts.dropped;
}

void push_stop(struct push *push)
{
	push->limit = clock_ns(CLOCK_MONOTONIC) + FINISH_LIMIT_NS;
	stop_senders(push);
}

void push_finish(struct push *push, struct push_counts *counts)
{
	uint64_t elsewhere = counts->waiting;
	bool all_ended = true;

	each_lane(lane, push)
		if (lane->sender)
			all_ended &= sender_join(TAKE_PTR(lane->sender), push->limit);
	push_count(push, counts);
	if (counts->waiting > elsewhere)
		log_info("profiles that still wait on disk for a server: %" PRIu64 ", in %s",
			 counts->waiting - elsewhere, push->folder);
	each_lane(lane, push)
		free(lane->url);
	free(push->folder);
	if (all_ended) /* or else a thread may yet count something */
		free(push);
}
