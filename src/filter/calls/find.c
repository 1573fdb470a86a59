#include "filter/calls/find.h"

#include <string.h>

#include "base/log.h"
#include "filter/calls/narrow.h"
#include "filter/calls/running_tasks.h"
#include "filter/calls/scan.h"
#include "output/display.h"

/* Threads and tasks are sampled at different instants, so a call's parts don't quite meet. */
#define SEAM_PERIODS 3

typedef ARRAY(struct call_part *) part_list;

static int compare_by_task(const void *left, const void *right)
{
	const struct call_part *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->task, b->task) ?: COMPARE(a->function, b->function)
		?: COMPARE(a->call.start_ns, b->call.start_ns) ?: COMPARE(a, b);
}

static int compare_by_duration(const void *left, const void *right)
{
	const struct call_part *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->call.duration, a->call.duration)
		?: COMPARE(a->call.start_ns, b->call.start_ns) ?: COMPARE(a, b);
}

/* What a task's own track tells apart stays apart, and so do two runs with no wait between. */
static bool is_rest_of(const struct call_part *part, const struct call_part *whole, uint64_t period)
{
	return part->task != NO_TRACK && part->task == whole->task &&
	       part->function == whole->function && part->is_on_thread != whole->is_on_thread &&
	       part->call.start_ns <= whole->call.end_ns + SEAM_PERIODS * period;
}

static void absorb(struct call_part *whole, const struct call_part *part)
{
	whole->is_on_thread = false;
	whole->call.duration += part->call.duration;
	whole->call.rewinds += part->call.rewinds;
	whole->call.is_cut |= part->call.is_cut;
	if (part->call.end_ns > whole->call.end_ns)
		whole->call.end_ns = part->call.end_ns;
}

/* Joins a coroutine's runs with its waits. Leaves the whole calls, and says which each part is in.
 */
static void join_parts(const struct call_parts *parts, uint64_t period, part_list *wholes,
		       uint32_t *whole_of)
{
	size_t kept = 0;

	array_each(part, &parts->items)
		array_push(wholes, part);
	array_sort(wholes, compare_by_task);
	for (size_t i = 0; i < wholes->count; i++) {
		struct call_part *part = wholes->items[i];

		if (kept && is_rest_of(part, wholes->items[kept - 1], period))
			absorb(wholes->items[kept - 1], part);
		else
			wholes->items[kept++] = part;
		whole_of[part - parts->items.items] = wholes->items[kept - 1] - parts->items.items;
	}
	wholes->count = kept;
}

/* A brief run of a coroutine, which no task was seen to make, is a stray part of some call. */
static void drop_strays(part_list *wholes, const struct profile *profile)
{
	autofree bool *awaits = xcalloc(profile_frame_count(profile), sizeof(*awaits));
	size_t kept = 0;

	array_each(whole, wholes)
		awaits[(*whole)->function] |= !(*whole)->is_on_thread;
	array_each(whole, wholes)
		if (!(*whole)->is_on_thread || !awaits[(*whole)->function] ||
		    (*whole)->call.duration > SEAM_PERIODS * profile_info(profile)->period)
			wholes->items[kept++] = *whole;
	wholes->count = kept;
}

static struct call named_call(struct calls *calls, const struct profile *profile,
			      const char *const *files, const struct call_part *part)
{
	autofree char *function = display_frame(profile, files, part->frame, false);
	autofree char *name = display_name(profile, part->frame);
	struct call call = part->call;
	labels_id labels;

	call.function = calls_keep_text(calls, function);
	call.name = calls_keep_text(calls, name);
	call.file = calls_keep_text(calls,
				    profile_string(profile, file_of_frame(profile, part->frame)));
	if (part->task != NO_TRACK && profile_track_labels(profile, part->task, &labels))
		call.task = calls_keep_text(calls, profile_label_text(profile, labels, LABEL_TASK));
	return call;
}

static void list_calls(struct calls *calls, const struct profile *profile,
		       const struct call_parts *parts, uint64_t least)
{
	autofree uint32_t *whole_of = xcalloc(parts->items.count, sizeof(*whole_of));
	autofree uint32_t *ranks = xcalloc(parts->items.count, sizeof(*ranks)); /* from 1 */
	autofree const char **files = file_names_of(profile);
	autoarray part_list wholes = {};

	join_parts(parts, profile_info(profile)->period, &wholes, whole_of);
	drop_strays(&wholes, profile);
	array_sort(&wholes, compare_by_duration);
	calls->found = wholes.count;
	array_each(whole, &wholes) {
		if ((*whole)->call.duration < least)
			break;
		array_push(&calls->items, named_call(calls, profile, files, *whole));
		ranks[*whole - parts->items.items] = calls->items.count;
	}
	array_each(span, &parts->spans) {
		uint32_t rank = ranks[whole_of[span->call]];

		if (rank)
			array_push(&calls->spans, (struct call_span){rank - 1, span->track,
								     span->first, span->end});
	}
}

static void warn_of_doubts(const struct calls *calls, const struct profile *profile, uint64_t least)
{
	uint64_t period = profile_info(profile)->period;

	if (!profile_sample_count(profile))
		return;
	if (!calls->found && calls->query.pattern)
		log_warning(
			"no stack has a frame that matches --calls '%s'. It takes a function's name, a part of a frame's text or a POSIX extended pattern, and case matters",
			calls->query.pattern);
	else if (!calls->found)
		log_warning("--blocking finds no loop of asyncio or uvloop at work");
	else if (least && least < 2 * period)
		log_warning(
			"at %.0f Hz a sample stands for %.3g ms, so far shorter calls can pass for this long. Record with a higher -F",
			1e9 / (double)period, (double)period / 1e6);
}

int calls_find(const struct call_query *query, struct profile **profile, struct calls *calls)
{
	cleanup(call_parts_clear) struct call_parts parts = {};
	uint64_t least = query->slower_than_ns ?: query->blocking_ns;
	int r;

	if (call_query_is_empty(query))
		return 0;
	calls->query = *query;
	r = call_parts_scan(*profile, query, &parts);
	if (r == 0) {
		list_calls(calls, *profile, &parts, least);
		warn_of_doubts(calls, *profile, least);
	}
	if (r == 0 && least)
		r = calls_narrow(calls, profile);
	return r < 0 ? log_failure(r, "cannot keep the samples' times in a temporary file: %s",
				   strerror(-r))
		     : 0;
}
