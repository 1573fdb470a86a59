/* The loop from the kernel's records to batches of samples. Its functions log their own errors. */
#pragma once

#include "capture/batch.h"
#include "control.h"
#include "kernel/event.h"
#include "proc/proc.h"
#include "process/container/selector.h"
#include "runtime/labels/rules.h"

struct capture_options {
	enum mode mode;
	const struct event *event;
	uint64_t period; /* in the event's unit */
	bool every_process;
	bool memory; /* beside the mode */
	bool tasks;
	bool all_tasks;			 /* for a listing: each with its frames, whatever it does */
	bool unique_task_names;		 /* the second of a name gets `#2` */
	bool times;			 /* of each sample */
	const struct selector *selector; /* NULL is empty */
	struct frame_filter filter;
	const struct rule_set *rules; /* for labels, or NULL. It must outlast the capture */
};

struct capture;
struct locals;

int capture_open(const struct capture_options *options, struct capture **ret);
void capture_close(struct capture *capture);
DEFINE_CLEANUP(struct capture *, capture_close);

/* Before the start: selects a running process, and perhaps its descendants. */
int capture_select(struct capture *capture, pid_t pid, bool children);

/* Before the start: examines a program that is about to run. */
void capture_preload(struct capture *capture, const char *path);

/* Before the start, for a single batch: a process that ends is in its memory, as at its peak. */
void capture_keep_peaks(struct capture *capture);

int capture_start(struct capture *capture);

/* In place of the start: appends the selected processes that are running. */
int capture_list_processes(struct capture *capture, pid_list *pids);

/* Takes in all that has been sent; in wall mode, after a look at every thread. */
void capture_flush(struct capture *capture);

/* Ends the sampling, and waits a bounded time for the last names of threads and for any tasks. */
void capture_stop(struct capture *capture);

/* After that: reads the variables of the threads, and of the tasks if those are sampled. */
void capture_read_locals(struct capture *capture, struct locals *locals);

/* From now on samples count in the successor, which has started but not yet run, and not in it. */
void capture_hand_over(struct capture *capture, struct capture *successor);

/*
 * Takes in samples until a time on CLOCK_MONOTONIC, until there is a new OOM kill to take, or until
 * `fd` is readable, which gives true.
 */
bool capture_run(struct capture *capture, int fd, uint64_t deadline);

struct sampler *capture_sampler(struct capture *capture);

/* The samples that are not yet in a batch. */
uint64_t capture_sample_count(const struct capture *capture);

/* All samples since the last batch, each of which is in exactly one. Of memory, all that is
 * resident. */
struct batch *capture_take(struct capture *capture);

/* What the next process held that was killed for lack of memory, or NULL. */
struct batch *capture_take_oom_kill(struct capture *capture);
