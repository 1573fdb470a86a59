#include "filter/calls/running_tasks.h"

#include <string.h>
#include <sys/param.h>

struct search {
	const struct profile *profile;
	task_runs *runs;
	uint32_t track;
};

bool is_running_task(const struct profile *profile, const struct sample *sample)
{
	return profile_label(profile, sample->labels, LABEL_TASK) &&
	       strcmp(profile_label_text(profile, sample->labels, LABEL_STATE), "running") == 0;
}

static struct task_run run_at(const struct profile *profile, labels_id labels, uint64_t time)
{
	return (struct task_run){.pid = profile_label_number(profile, labels, LABEL_PID),
				 .tid = profile_label_number(profile, labels, LABEL_TID),
				 .end_ns = time};
}

static void note_moment(void *context, struct moment moment)
{
	struct search *search = context;
	const struct sample *sample = profile_descendant(search->profile, moment.sample);
	struct task_run run;

	if (!sample || !is_running_task(search->profile, sample))
		return;
	run = run_at(search->profile, sample->labels, moment.time);
	run.start_ns = moment_start(moment, profile_info(search->profile)->period);
	run.track = search->track;
	array_push(search->runs, run);
}

static int compare_runs(const void *left, const void *right)
{
	const struct task_run *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->end_ns, b->end_ns);
}

int task_runs_find(const struct profile *profile, task_runs *runs)
{
	const struct timeline *timeline = profile_timeline(profile);
	struct search search = {profile, .runs = runs};
	int r = 0;

	for (; r == 0 && search.track < timeline_track_count(timeline); search.track++) {
		labels_id labels;

		if (profile_track_labels(profile, search.track, &labels) &&
		    profile_label(profile, labels, LABEL_TASK))
			r = timeline_read(timeline, search.track, note_moment, &search);
	}
	array_sort(runs, compare_runs);
	return r;
}

uint32_t task_runs_at(const task_runs *runs, const struct profile *profile, labels_id thread,
		      uint64_t time)
{
	struct task_run key = run_at(profile, thread, time);
	size_t low = 0, high = runs->count;
	const struct task_run *run;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_runs(&runs->items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == runs->count)
		return NO_TRACK;
	run = &runs->items[low];
	return run->pid == key.pid && run->tid == key.tid && run->start_ns <= time ? run->track
										   : NO_TRACK;
}
