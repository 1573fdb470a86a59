/* Chrome's trace format, for Perfetto: a slice for each run of samples that share a call. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/units.h"
#include "output/display.h"
#include "output/format.h"
#include "output/json.h"

/* Tasks have no ID of their own, and no thread has one this high. */
#define FIRST_TASK_TID 10000000

/* A sample's time is not exact. In wall time, a thread without one was still doing something. */
#define CPU_GAP_PERCENT 50 /* of a period */
#define WALL_GAP_PERCENT 400

struct open_slice {
	uint32_t call;
	uint64_t start;
};

struct trace {
	const struct profile *profile;
	FILE *out;
	uint64_t origin, period, longest_gap;

	/* A call is what a slice says: its category and its name, as JSON, but no line. */
	struct interner calls;
	uint32_t *call_of_frame, *call_of_state; /* plus one */

	/* The track at hand. */
	uint32_t pid, tid;
	uint64_t end;
	ARRAY(struct open_slice) open;
};

static uint32_t add_call(struct trace *trace, const char *category, const char *name)
{
	autofree char *text =
		json_text(json_pack("{s:s, s:s}", "cat", category, "name", name), JSON_EMBED);

	return interner_add(&trace->calls, text, strlen(text));
}

static uint32_t frame_call(struct trace *trace, frame_id frame)
{
	if (!trace->call_of_frame[frame]) {
		autofree char *name = display_frame(trace->profile, frame, false);

		trace->call_of_frame[frame] =
			1 + add_call(trace, display_kind(profile_frame_kind(trace->profile, frame)),
				     name);
	}
	return trace->call_of_frame[frame] - 1;
}

static uint32_t state_call(struct trace *trace, string_id state)
{
	if (!trace->call_of_state[state]) {
		autofree char *name = xasprintf("[%s]", profile_string(trace->profile, state));

		trace->call_of_state[state] = 1 + add_call(trace, "state", name);
	}
	return trace->call_of_state[state] - 1;
}

/* In whole microseconds, so that a slice never seems to stick out of its parent. */
static void close_slices(struct trace *trace, size_t depth)
{
	for (; trace->open.count > depth; trace->open.count--) {
		struct open_slice slice = trace->open.items[trace->open.count - 1];
		uint64_t start = (slice.start - trace->origin) / NS_PER_US;

		fprintf(trace->out,
			",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ",\"dur\":%" PRIu64
			",%s}",
			trace->pid, trace->tid, start,
			(trace->end - trace->origin) / NS_PER_US - start,
			(const char *)interner_get(&trace->calls, slice.call, NULL));
	}
}

static void continue_slice(struct trace *trace, size_t depth, uint32_t call)
{
	if (depth < trace->open.count && trace->open.items[depth].call == call)
		return;
	close_slices(trace, depth);
	array_push(&trace->open, (struct open_slice){call, trace->end});
}

static void add_moment(void *context, struct moment moment)
{
	struct trace *trace = context;
	const struct sample *sample = profile_descendant(trace->profile, moment.sample);
	string_id state = profile_label(trace->profile, sample->labels, LABEL_STATE);
	struct stack stack = profile_stack(trace->profile, sample->stack);
	uint64_t start =
		moment.time - MIN(moment.count * trace->period, moment.time - trace->origin);
	size_t depth = 0;

	if (moment.time <= trace->end)
		return;
	if (!trace->open.count || start > trace->end + trace->longest_gap) {
		close_slices(trace, 0);
		trace->end = MAX(start, trace->end);
	}

	for (; depth < stack.depth; depth++)
		continue_slice(trace, depth, frame_call(trace, stack.frames[depth]));
	if (state)
		continue_slice(trace, depth++, state_call(trace, state));
	close_slices(trace, depth);
	trace->end = moment.time;
}

static void write_name(struct trace *trace, const char *what, const char *name)
{
	autofree char *quoted = json_text(json_string(name), 0);

	fprintf(trace->out,
		",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s\",\"args\":{\"name\":%s}}",
		trace->pid, trace->tid, what, quoted);
}

static int write_track(struct trace *trace, const struct timeline *timeline, size_t track)
{
	const struct profile *profile = trace->profile;
	labels_id labels =
		profile_descendant(profile, timeline_last(timeline, track).sample)->labels;
	autofree char *name = group_track_name(profile, labels);
	int r;

	trace->pid = profile_label_number(profile, labels, LABEL_PID);
	trace->tid = profile_label_number(profile, labels, LABEL_TID);
	if (profile_label(profile, labels, LABEL_TASK))
		trace->tid = FIRST_TASK_TID + track;
	trace->end = trace->origin;
	write_name(trace, "process_name", profile_label_text(profile, labels, LABEL_PROCESS));
	write_name(trace, "thread_name", name);

	r = timeline_read(timeline, track, add_moment, trace);
	close_slices(trace, 0);
	return r;
}

static int trace_write(const struct profile *profile, const struct format_options *options,
		       FILE *out)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *title = display_title(profile), *quoted = json_text(json_string(title), 0);
	struct trace trace = {
		.profile = profile,
		.out = out,
		.origin = timeline_start(options->timeline, info->period),
		.period = info->period,
		.longest_gap =
			info->period *
			(measure_is(&info->measure, "wall") ? WALL_GAP_PERCENT : CPU_GAP_PERCENT) /
			100,
		.call_of_frame = xcalloc(profile_frame_count(profile), sizeof(uint32_t)),
		.call_of_state = xcalloc(profile_string_count(profile), sizeof(uint32_t)),
	};
	int r = 0;

	fprintf(out,
		"{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
		"{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"brood\",\"args\":{\"title\":%s}}",
		quoted);
	for (size_t track = 0; r == 0 && track < timeline_track_count(options->timeline); track++)
		r = write_track(&trace, options->timeline, track);
	fputs("\n]}\n", out);

	interner_clear(&trace.calls);
	array_free(&trace.open);
	free(trace.call_of_frame);
	free(trace.call_of_state);
	return r < 0 ? r : format_finish(out);
}

const struct format trace_format = {
	.name = "trace",
	.endings = ENDINGS(".trace.json"),
	.needs_timeline = true,
	.write = trace_write,
};
