#include "capture/query.h"

#include <errno.h>
#include <string.h>

#include "base/helper.h"
#include "base/units.h"
#include "proc/proc.h"

bool instance_has_thread(const struct instance *instance, pid_t tid)
{
	uint64_t word;

	return proc_read_memory(tid, instance->anchor, &word, sizeof(word)) == 0;
}

/* The main thread tends to last longest, but may have ended. */
static pid_t live_thread(const struct instance *instance)
{
	return instance_has_thread(instance, instance->pid) ? instance->pid
							    : proc_live_thread(instance->pid);
}

/* The reply is the answer, and then the job. */
static int run_job(struct cursor request, struct message *reply)
{
	uint64_t stalls = stall_count(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct query_job job;

	message_take(&request, job);
	job.instance.tid = live_thread(&job.instance);
	if (job.instance.tid > 0) {
		job.time = clock_ns(CLOCK_MONOTONIC);
		job.read(&job.instance, request, reply);
	}
	job.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	message_add(reply, job);
	return stall_count() == stalls ? 0 : -ETIMEDOUT;
}

void query_run(struct query *query)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct message *answer = &query->answer;
	struct query_job *job = &query->job;
	autoarray struct message request = {};

	message_add(&request, *job);
	message_add_bytes(&request, query->question.items, query->question.count);
	query->has_failed = helper_call(run_job, message_cursor(&request), answer) < 0;
	if (query->has_failed) {
		answer->count = 0;
		job->time = clock_ns(CLOCK_MONOTONIC);
	} else {
		answer->count -= sizeof(*job);
		memcpy(job, answer->items + answer->count, sizeof(*job));
	}
	job->cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}
