#include "capture/wall.h"

#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/units.h"

#define FLUSH_DEADLINE_NS (3 * NS_PER_S)
#define FLUSH_POLL_US 500

struct wall {
	struct sampler *sampler;
	uint64_t period, next_round;
	bool warned;
};

struct wall *wall_new(struct sampler *sampler, uint64_t period)
{
	struct wall *wall = xnew(struct wall);

	wall->sampler = sampler;
	wall->period = period;
	return wall;
}

static bool start_round(struct wall *wall, bool flush)
{
	bool started = wall_workers_start_round(sampler_wall_workers(wall->sampler), flush);

	if (!started && !wall->warned)
		log_warning(
			"the memory of %d processes does not answer. Waiting threads are not sampled until one does",
			MAX_WALL_WORKERS);
	wall->warned = !started;
	return started;
}

uint64_t wall_tick(struct wall *wall, uint64_t now)
{
	uint64_t period = wall->period * sampler_stride(wall->sampler);

	if (now < wall->next_round)
		return wall->next_round;

	/* A round that is skipped loses nothing: the next accounts for all time since the last. */
	if (!wall_workers_busy(sampler_wall_workers(wall->sampler)))
		start_round(wall, false);

	/* At a fixed point in the period, the switches that rounds cause would bias the sampler. */
	wall->next_round = (now / period + 1) * period + random_below(period);
	return wall->next_round;
}

void wall_end_batch(struct wall *wall, void (*drain)(void *context), void *context)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + FLUSH_DEADLINE_NS;
	struct wall_workers *workers = sampler_wall_workers(wall->sampler);
	bool flushed = false;

	while (clock_ns(CLOCK_MONOTONIC) < deadline) {
		bool busy = wall_workers_busy(workers);

		drain(context);
		if (busy) {
			usleep(FLUSH_POLL_US);
			continue;
		}
		if ((wall_workers_round_was_whole(workers) && flushed) || !start_round(wall, true))
			break;
		flushed = true;
	}
	wall_workers_forget_stacks(workers);
}
