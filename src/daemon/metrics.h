/* What the daemon says about itself, in Prometheus's text format. */
#pragma once

#include "daemon/store/backlog.h"

/* Over all servers of --push, whose threads add to them. */
struct push_counts {
	_Atomic uint64_t accepted, refused, failed; /* requests */
	_Atomic uint64_t waiting, dropped;	    /* profiles */
};

/* Kept by the thread that samples. */
struct overhead_counts {
	_Atomic uint64_t kernel_ns;
	_Atomic double limit; /* a share of all CPUs, or 0 */
	_Atomic uint32_t stride;
	_Atomic bool sheds_stacks;
};

struct metrics {
	uint64_t samples, accounted_ns, losses[LOSS_COUNT];
	uint64_t profiles_written, write_failures, last_write_ns;
	struct folder_usage stored;
	struct backlog_state backlog;
	struct push_counts push;
	const struct overhead_counts *overhead;
	bool reload_failed;
};

/* Adds a profile's samples and losses. */
void metrics_count(struct metrics *metrics, const struct profile *profile);

/* Checks that the file can be written, and clears leftovers beside it. */
int metrics_prepare(const char *path);

/* Replaces the file in one step, adding brood's own CPU time and memory. Anybody may read it. */
int metrics_write(const struct metrics *metrics, const char *path);
