/* The queue from the daemon's sampling thread to its writer. Jobs are done in their order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum job_kind {
	JOB_NONE,
	JOB_BATCH,
	JOB_RELOAD,
	JOB_REFUSED_RELOAD,
	JOB_FINISH,
};

/* Whoever takes a job owns what it points to. */
struct job {
	enum job_kind kind;
	struct batch *batch;
	struct config *config;
	struct folder *folder;
};

struct jobs;

struct jobs *jobs_new(void);
void jobs_free(struct jobs *jobs);

void jobs_add(struct jobs *jobs, struct job job);
size_t jobs_count(struct jobs *jobs);

/* Waits for the next job. With a timeout other than 0, it may give JOB_NONE. */
struct job jobs_take(struct jobs *jobs, uint64_t timeout_ns);
