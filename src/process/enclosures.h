/* The daemon's model of enclosures (see enclosure.h): their names, and which are selected. */
#pragma once

#include "base/hash.h"
#include "kernel/sampler.h"
#include "process/container/engine.h"
#include "process/container/selector.h"

struct enclosure {
	uint64_t key;
	struct container container;
	char *unit;
	enum verdict verdict;
	uint64_t waiting_since; /* for its description or its container's name; 0 if it isn't */
	uint64_t trial_ns;	/* CPU time that awaits the verdict */

	/* The table's own. */
	UT_hash_handle hh;
	bool described;
	cgroup_list cgroups;
	struct outsider outsiders[MAX_OUTSIDERS];
};

struct enclosures;

/* Keeps a copy of the selector. */
struct enclosures *enclosures_new(struct sampler *sampler, const struct selector *selector);
void enclosures_free(struct enclosures *enclosures);

/* Takes in a RECORD_ENCLOSURE or a RECORD_TRIAL. */
void enclosures_record(struct enclosures *enclosures, struct cursor record);

/* The enclosure of a process, which lasts until the next sweep. NULL if there are too many. */
const struct enclosure *enclosures_get(struct enclosures *enclosures, const struct identity *who);

/*
 * Follows up a drain: looks again for missing names, and makes the kernel act on verdicts. True if
 * that took a census, whose records are to be drained in turn.
 */
bool enclosures_follow_up(struct enclosures *enclosures);

/* How soon it should be called again at the latest. */
uint64_t enclosures_pause_ns(const struct enclosures *enclosures);

/* Once the running processes are known: warns of each part of the selection that matches none. */
void enclosures_start(struct enclosures *enclosures);

/* Since the last call: the CPU time of processes that left on trial and were then selected. */
uint64_t enclosures_take_accounted_ns(struct enclosures *enclosures);

/* Call it every few seconds, after a drain. */
void enclosures_sweep(struct enclosures *enclosures);

bool enclosure_lacks_name(const struct enclosure *enclosure);
bool enclosure_matches(const struct enclosure *enclosure, const struct selector *selector);
