#include "capture/wall.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/units.h"

#define FLUSH_DEADLINE_NS (3 * NS_PER_S)
#define FLUSH_POLL_US 500

/* A round that a thread has held up ends early in that thread's wait, and mustn't hide it. */
#define GRACE_NS 300000

struct wall {
	struct sampler *sampler;
	uint64_t period;
	struct look last, next; /* the last that was due */
	bool last_is_taken;
	bool warned;
};

struct wall *wall_new(struct sampler *sampler, uint64_t period)
{
	struct wall *wall = xnew(struct wall);

	wall->sampler = sampler;
	wall->period = period;
	return wall;
}

/* When looks are due doesn't depend on when earlier ones were taken, which a thread can sway. */
static void catch_up(struct wall *wall, uint64_t now)
{
	uint64_t period = wall->period * sampler_stride(wall->sampler);

	while (wall->next.due <= now) {
		uint64_t start = MAX(wall->next.period_end, now - MIN(2 * period, now));
		uint64_t due = start + random_below(period);

		if (!wall->last_is_taken)
			wall->next.first_due = wall->last.first_due;
		wall->last = wall->next;
		wall->last_is_taken = false;
		wall->next = (struct look){due, due, start + period};
	}
}

static bool start_round(struct wall *wall, struct look look, bool flush)
{
	bool started = wall_workers_start_round(sampler_wall_workers(wall->sampler), look, flush);

	if (!started && !wall->warned)
		log_warning(
			"the memory of %d processes does not answer. Waiting threads are not sampled until one does",
			MAX_WALL_WORKERS);
	wall->warned = !started;
	return started;
}

uint64_t wall_tick(struct wall *wall, uint64_t now)
{
	catch_up(wall, now);
	if (wall->last_is_taken)
		return wall->next.due;

	/* A round that is skipped loses nothing: the next accounts for all time since the last. */
	if (wall_workers_busy(sampler_wall_workers(wall->sampler))) {
		uint64_t again = wall->last.due + GRACE_NS;

		return now < again ? MIN(again, wall->next.due) : wall->next.due;
	}
	start_round(wall, wall->last, false);
	wall->last_is_taken = true;
	return wall->next.due;
}

void wall_end_batch(struct wall *wall, void (*drain)(void *context), void *context)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + FLUSH_DEADLINE_NS;
	struct wall_workers *workers = sampler_wall_workers(wall->sampler);
	bool flushed = false;

	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		bool busy = wall_workers_busy(workers);

		drain(context);
		if (busy) {
			usleep(FLUSH_POLL_US);
			continue;
		}
		catch_up(wall, now);
		if ((wall_workers_round_was_whole(workers) && flushed) ||
		    !start_round(wall, (struct look){now, now, wall->last.period_end}, true))
			break;
		flushed = true;
	}
	wall_workers_forget_stacks(workers);
}
