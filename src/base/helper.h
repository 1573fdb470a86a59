/*
 * Processes that touch targets' files and memory in brood's place.
 *
 * Any such call can wait for ever: on FUSE, on NFS, on userfaultfd, or for a lock that a stuck task
 * holds. Some of those waits outlast SIGKILL and keep the whole process from ending, so they must
 * happen in one that brood can abandon. Even close() waits, so targets' files are open only in a
 * table of descriptors that the helpers share with each other: see held.h.
 *
 * A helper that is running, or waiting for a CPU, is waited for. One that sleeps is abandoned after
 * half a second, and sooner when the calling thread has waited much lately: see wait_budget.h.
 */
#pragma once

#include "base/message.h"
#include "base/stall.h"

/*
 * Runs in a helper, which is a copy of brood as it was at helpers_start(): pointers to functions
 * and constants hold there, and no others. Returns 0 or more, or a negative errno. It calls
 * stall_enter() before anything that may wait.
 */
typedef int helper_job(struct cursor request, struct message *reply);

/* While brood has only one thread. */
int helpers_start(void);

/* From now on a stall is worth a warning, rather than a line of --verbose. */
void helpers_warn_of_stalls(void);

/* Ends the helpers, and waits for those that can end. False if they were killed before that. */
bool helpers_stop(void);

/* False in a helper, and where none were started: jobs then run in the caller. */
bool helpers_in_use(void);

/* Call it every few seconds. */
void helpers_sweep(void);

/*
 * Returns what the job does, and appends its reply. -ETIMEDOUT, which stall_count() counts, if the
 * job was abandoned, could not start, or failed after a refusal. -ECANCELED if the helper died.
 */
int helper_call(helper_job *job, struct cursor request, struct message *reply);

/* The same for a job that replies with `size` bytes at most. */
int helper_call_into(helper_job *job, struct cursor request, void *out, size_t size);

/* In a job: the reply names this descriptor, so it is to be closed if nobody takes the reply. */
void helper_hand_over(int fd);

/* For callers that want one helper for several jobs. */
struct helper;

/* NULL, which stall_count() counts, if none can be had. */
struct helper *helper_take(void);
struct helper *helper_take_fresh(void);

/* `key` is stalled if the job is abandoned before it enters any. A lost helper is set to NULL. */
int helper_run(struct helper **helper, stall_key key, helper_job *job, struct cursor request,
	       struct message *reply);

/* Each accepts NULL. The first keeps it for other jobs. */
void helper_release(struct helper *helper);
void helper_end(struct helper *helper);
DEFINE_CLEANUP(struct helper *, helper_release);
DEFINE_CLEANUP(struct helper *, helper_end);
