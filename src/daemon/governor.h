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
	bool has_walkers; /* whose cost the stride lowers too */
	bool has_stacks;  /* native ones, to shed */
};

/* In nanoseconds of CPU time. */
struct cost {
	uint64_t own;		 /* of the daemon and its children */
	uint64_t sampler, hooks; /* in the kernel. No restraint lowers that of the hooks */
};

static inline uint64_t cost_total(struct cost cost)
{
	return cost.own + cost.sampler + cost.hooks;
}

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

/* Takes the cost of the time since the last call. Says whether the restraint has changed. */
bool governor_update(struct governor *governor, uint64_t elapsed_ns, struct cost cost);

/* Whether nothing is held back, and no debt is owed. */
bool governor_is_at_rest(const struct governor *governor);
