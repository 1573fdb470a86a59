/* What the daemon says about itself, in Prometheus's text format. */
#pragma once

#include "profile/profile.h"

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

/* Over the output folder and its subfolder for memory. */
struct archive_counts {
	uint64_t profiles_written, write_failures, last_write_ns;
	uint64_t stored_profiles, stored_bytes;
	uint64_t waiting_profiles, dropped_samples;
	struct push_counts push;
};

/* Of the last memory profile. */
struct memory_counts {
	uint64_t accounted, with_stack;
};

struct metrics {
	uint64_t samples, accounted_ns, losses[LOSS_COUNT], oom_kills;
	struct memory_counts memory;
	struct archive_counts archives;
	const struct overhead_counts *overhead;
	bool reload_failed;
};

/* Adds a profile's losses, and its samples or else its level. */
void metrics_count(struct metrics *metrics, const struct profile *profile);

/* Checks that the file can be written, and clears leftovers beside it. */
int metrics_prepare(const char *path);

/* Replaces the file in one step, adding brood's own CPU time and memory. Anybody may read it. */
int metrics_write(const struct metrics *metrics, const char *path);
