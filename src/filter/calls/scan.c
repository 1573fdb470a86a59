#include "filter/calls/scan.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "filter/calls/running_tasks.h"
#include "filter/calls/sites.h"

/* After this long without a sample nothing is known: profiles are missing, or were held up. */
#define LONGEST_GAP_NS NS_PER_S
#define LONGEST_GAP_PERIODS 10

/* A shorter wait may be no more than a turn of the GIL, or a page fault. */
#define SHORTEST_WAIT_NS (2 * NS_PER_MS)

#define MOST_UNREAD_PERIODS 3 /* in a sample that doesn't end the calls around it */
#define EDGE_PERIODS 2	      /* from the profile's start or end, within which a call is cut */

struct open_call {
	uint32_t identity, part, line;
	size_t span; /* its last */
};

struct scan {
	const struct profile *profile;
	const struct profile_info *info;
	struct sites *sites;
	const task_runs *runs;
	struct call_parts *parts;

	/* The track at hand. */
	uint32_t track;
	bool is_thread;
	uint64_t place, last_time;
	struct {
		uint64_t moments, periods;
	} passed_over;		      /* just now */
	ARRAY(struct open_call) open; /* outermost first */
};

void call_parts_clear(struct call_parts *parts)
{
	array_free(&parts->items);
	array_free(&parts->spans);
}

/* What wasn't seen may have been between two calls. A thread that was preempted is where it was. */
static bool follows_a_gap(const struct scan *scan, struct moment moment)
{
	uint64_t period = scan->info->period, start = moment_start(moment, period);
	uint64_t gap = start - MIN(start, scan->last_time);

	if (gap > MAX(LONGEST_GAP_NS, LONGEST_GAP_PERIODS * period))
		return true;
	return moment.follows_break && gap >= MAX(period, SHORTEST_WAIT_NS);
}

static bool lacks_its_stack(const struct profile *profile, const struct sample *sample)
{
	struct stack stack = profile_stack(profile, sample->stack);

	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);

		if (profile_frame_kind(profile, stack.frames[i]) == FRAME_PYTHON)
			return strcmp(profile_string(profile, frame->name), MARKER_UNKNOWN) == 0;
	}
	return false;
}

/* Whether it is taken to be of the calls on both sides of it. */
static bool is_passed_over(const struct scan *scan, const struct sample *sample,
			   struct moment moment)
{
	const char *state = profile_label_text(scan->profile, sample->labels, LABEL_STATE);

	return !moment.count ||
	       (lacks_its_stack(scan->profile, sample) &&
		(moment.count <= MOST_UNREAD_PERIODS || strcmp(state, "runnable") == 0));
}

static bool goes_on(const struct scan *scan, const struct open_call *open, const struct site *site,
		    uint32_t task)
{
	uint32_t known = scan->parts->items.items[open->part].task;

	return open->identity == site->identity &&
	       (!site->is_in_step || task == NO_TRACK || known == NO_TRACK || task == known);
}

static void begin_call(struct scan *scan, const struct site *site, struct moment moment)
{
	uint64_t start = moment_start(moment, scan->info->period);
	struct call_part part = {
		.call = {.start_ns = start,
			 .is_cut =
				 !scan->place &&
				 start < scan->info->start_ns + EDGE_PERIODS * scan->info->period},
		.frame = site->frame,
		.function = site->function,
		.task = scan->is_thread ? NO_TRACK : scan->track,
		.is_on_thread = scan->is_thread,
	};

	array_push(&scan->open,
		   (struct open_call){site->identity, scan->parts->items.count, .span = SIZE_MAX});
	array_push(&scan->parts->items, part);
}

static void extend_call(struct scan *scan, struct open_call *open, const struct site *site,
			struct moment moment)
{
	struct call_parts *parts = scan->parts;
	struct call *call = &parts->items.items[open->part].call;
	uint32_t line = profile_frame(scan->profile, site->frame)->line;

	call->end_ns = MAX(call->end_ns, moment.time);
	call->rewinds += line && line < open->line;
	open->line = line ?: open->line;

	call->duration += moment.count * scan->info->period;
	if (open->span != SIZE_MAX &&
	    parts->spans.items[open->span].end + scan->passed_over.moments == scan->place) {
		call->duration += scan->passed_over.periods * scan->info->period;
	} else {
		open->span = parts->spans.count;
		array_push(&parts->spans,
			   (struct call_span){open->part, scan->track, .first = scan->place});
	}
	parts->spans.items[open->span].end = scan->place + 1;
}

static void follow_sample(struct scan *scan, const struct sample *sample, struct moment moment)
{
	struct site_list sites = sites_in(scan->sites, sample->stack);
	uint64_t middle = moment_start(moment, scan->info->period / 2);
	uint32_t task = scan->is_thread && sites.count && scan->runs->count
				? task_runs_at(scan->runs, scan->profile, sample->labels, middle)
				: NO_TRACK;

	scan->open.count = MIN(scan->open.count, sites.count);
	for (size_t i = 0; i < sites.count; i++) {
		const struct site *site = &sites.items[i];

		if (i < scan->open.count && !goes_on(scan, &scan->open.items[i], site, task))
			scan->open.count = i;
		if (i == scan->open.count)
			begin_call(scan, site, moment);
		extend_call(scan, &scan->open.items[i], site, moment);
		if (site->is_in_step && task != NO_TRACK)
			scan->parts->items.items[scan->open.items[i].part].task = task;
	}
}

static void follow_moment(void *context, struct moment moment)
{
	struct scan *scan = context;
	const struct sample *sample = profile_descendant(scan->profile, moment.sample);

	if (!sample || follows_a_gap(scan, moment))
		scan->open.count = 0;
	if (sample && is_passed_over(scan, sample, moment)) {
		scan->passed_over.moments++;
		scan->passed_over.periods += moment.count;
	} else {
		if (sample && !is_running_task(scan->profile, sample))
			follow_sample(scan, sample, moment);
		scan->passed_over.moments = scan->passed_over.periods = 0;
	}
	scan->last_time = moment.time;
	scan->place++;
}

static int follow_track(struct scan *scan)
{
	const struct profile_info *info = scan->info;
	int r;

	scan->place = scan->open.count = 0;
	r = timeline_read(profile_timeline(scan->profile), scan->track, follow_moment, scan);
	array_each(open, &scan->open)
		scan->parts->items.items[open->part].call.is_cut |=
			scan->last_time + EDGE_PERIODS * info->period >
			info->start_ns + info->duration_ns;
	return r;
}

int call_parts_scan(const struct profile *profile, const struct call_query *query,
		    struct call_parts *parts)
{
	cleanup(sites_freep) struct sites *sites = sites_new(profile, query);
	autoarray task_runs runs = {};
	struct scan scan = {profile, profile_info(profile), sites, &runs, .parts = parts};
	int r = task_runs_find(profile, &runs);

	for (; r == 0 && scan.track < timeline_track_count(profile_timeline(profile));
	     scan.track++) {
		labels_id labels;

		if (!profile_track_labels(profile, scan.track, &labels))
			continue;
		scan.is_thread = !profile_label(profile, labels, LABEL_TASK);
		if (scan.is_thread || query->pattern)
			r = follow_track(&scan);
	}
	array_free(&scan.open);
	return r;
}
