/* The daemon's model of the processes that the kernel follows. */
#pragma once

#include "kernel/sampler.h"
#include "process/space.h"
#include "records.h"

/* One that has been reported, and is not in its process's space yet. */
struct deferred_mapping {
	struct mapping_event event;
	struct mapped_file *file; /* has the event's path */
};

struct process {
	struct identity who;
	char *name;
	struct space *space;
	struct search_roots where;
	struct jit *jit;    /* see jit.h */
	uint64_t forked_at; /* 0 if that was not seen */
	bool maps_stalled;  /* they did not answer, so `space` may lack anything */

	/* The tracker's own. */
	UT_hash_handle hh, by_pid;
	bool has_pid;	      /* until a later process takes it over */
	bool has_ended;	      /* though no record has said so */
	char comm[COMM_SIZE]; /* what the kernel called it when `name` was chosen */
	bool name_stalled;
	unsigned recoveries;	 /* as they stood when what stalled was last tried again */
	uint64_t complete_since; /* when `space` was last known to lack nothing */
	uint64_t read_at, hinted_at;
	size_t checked_regions; /* how many were mapped at the last look */
	ARRAY(struct deferred_mapping) deferred;
	struct process *prev, *next; /* among those that have any */
};

struct tracker;

struct tracker *tracker_new(struct sampler *sampler);
void tracker_free(struct tracker *tracker);

/* Takes in any record but code and samples. */
void tracker_record(struct tracker *tracker, struct cursor record);
void tracker_mapping(struct tracker *tracker, const struct mapping_event *event);
void tracker_mappings_missed(struct tracker *tracker);

/* Call it when all records so far have been taken in. */
void tracker_drained(struct tracker *tracker);

/* NULL if it has exited, or was never heard of. */
struct process *tracker_find(const struct tracker *tracker, const struct identity *who);

/* The others follow it in `hh`. */
const struct process *tracker_first(const struct tracker *tracker);

/* The process of a sample, with its name and mappings brought up to date. */
struct process *tracker_sampled(struct tracker *tracker, const struct sample_record *sample);

/* Reads the mappings again after meeting code outside all of them, unless that was just done. */
bool tracker_refresh(struct tracker *tracker, struct process *process, uint64_t now);

/* Whether the kernel has missed an interpreter in a sample. Puts that right, and says what was
 * lost. */
bool tracker_missed_interpreter(struct tracker *tracker, struct process *process,
				const struct sample_record *sample,
				const struct instance_frames *walked, enum loss *loss);

/* Examines a program that is about to run. */
void tracker_preload(struct tracker *tracker, const char *path);

/* Call it every few seconds. */
void tracker_sweep(struct tracker *tracker);
