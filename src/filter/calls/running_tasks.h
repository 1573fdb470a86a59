/* Which task each thread was running when, as far as a profile has samples of tasks. */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

#define NO_TRACK UINT32_MAX

struct task_run {
	int64_t pid, tid;
	uint64_t start_ns, end_ns;
	uint32_t track;
};

typedef ARRAY(struct task_run) task_runs;

/* Whether it says no more than that its task runs. The frames are then in its thread's sample. */
bool is_running_task(const struct profile *profile, const struct sample *sample);

int task_runs_find(const struct profile *profile, task_runs *runs);

/* The track of the task that the thread with these labels was running then, or NO_TRACK. */
uint32_t task_runs_at(const task_runs *runs, const struct profile *profile, labels_id thread,
		      uint64_t time);
