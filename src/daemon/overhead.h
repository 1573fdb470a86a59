/* The daemon's watch over its own cost, which holds sampling back past --max-overhead. */
#pragma once

#include "daemon/governor.h"
#include "daemon/metrics.h"
#include "daemon/settings.h"

struct overhead {
	struct overhead_counts counts; /* for another thread to read */

	struct sampler *sampler;
	struct governor governor;
	long cpus;
	uint64_t interrupt_ns;

	/* At the last look. */
	uint64_t looked_at, next_look, own_ns;
	struct kernel_cost kernel;
};

/* Starts afresh, with nothing held back. The sampler must be sampling, and is borrowed. */
void overhead_start(struct overhead *overhead, struct sampler *sampler,
		    const struct daemon_settings *settings);

/* Looks at the cost if that is due, and returns when it will next be. */
uint64_t overhead_tick(struct overhead *overhead, uint64_t now);
