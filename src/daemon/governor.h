/*
 * Decides how far sampling has to be held back to keep within a limit on its cost. Cost above the
 * limit runs up a debt, and cost below pays it off, so a burst such as writing a profile passes.
 */
#pragma once

#include "kernel/sampler.h"

struct governor_settings {
	double limit;	   /* in CPUs */
	uint64_t grace_ns; /* the debt may reach what the limit allows in this time */
	uint32_t most_stride;
	bool has_wall_workers; /* whose cost the stride lowers too */
	bool has_stacks;       /* native ones, to shed */
};

struct governor {
	struct governor_settings settings;
	struct restraint restraint;

	double debt_ns;
	uint64_t warm_up_ns;  /* of its own time, that are still free */
	uint64_t clear_ns;    /* for how long there has been no debt */
	uint64_t patience_ns; /* how long there must be none, to ease off after tightening */
	uint64_t changed_ns;  /* the time since the restraint last changed */
	bool last_eased;
};

struct governor governor_new(struct governor_settings settings);

/*
 * Takes the CPU time since the last call: of the daemon and its children, and of the kernel, with
 * the interrupts counted as the sampler's. Says whether the restraint has changed.
 */
bool governor_update(struct governor *governor, uint64_t elapsed_ns, uint64_t own_ns,
		     struct kernel_cost kernel);

/* Whether nothing is held back, and no debt is owed. */
bool governor_is_at_rest(const struct governor *governor);
