/* The daemon's model of scopes (see scope.h): their names, and which are selected. */
#pragma once

#include "base/hash.h"
#include "kernel/sampler.h"
#include "process/container/engine.h"
#include "process/container/selector.h"

struct scope {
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
	struct outer_ancestor outer_ancestors[MAX_OUTER_ANCESTORS];
};

struct scopes;

/* Keeps a copy of the selector. */
struct scopes *scopes_new(struct sampler *sampler, const struct selector *selector);
void scopes_free(struct scopes *scopes);

/* Takes in a RECORD_SCOPE or a RECORD_TRIAL. */
void scopes_record(struct scopes *scopes, struct cursor record);

/* The scope of a process, which lasts until the next sweep. NULL if there are too many. */
const struct scope *scopes_get(struct scopes *scopes, const struct identity *who);

/*
 * Follows up a drain: looks again for missing names, and makes the kernel act on verdicts. True if
 * that took a census, whose records are to be drained in turn.
 */
bool scopes_follow_up(struct scopes *scopes);

/* How soon it should be called again at the latest. */
uint64_t scopes_pause_ns(const struct scopes *scopes);

/* Once the running processes are known: warns of each part of the selection that matches none. */
void scopes_start(struct scopes *scopes);

/* Since the last call: the CPU time of processes that left on trial and were then selected. */
uint64_t scopes_take_accounted_ns(struct scopes *scopes);

/* Call it every few seconds, after a drain. */
void scopes_sweep(struct scopes *scopes);

bool scope_lacks_name(const struct scope *scope);
bool scope_matches(const struct scope *scope, const struct selector *selector);
