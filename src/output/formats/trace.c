/* Chrome's trace format, for Perfetto: a slice for each run of samples that share a call. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/text.h"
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
	const char **files;
	FILE *out;
	uint64_t origin, period;
	bool is_wall;

	/* A call is what a slice says: its category and its name, as JSON, but no line. */
	struct interner calls;
	uint32_t *call_of_frame, *call_of_state; /* plus one */
	struct interner labels;			 /* numbered like `call_of_label` */
	ARRAY(uint32_t) call_of_label;

	struct interner threads; /* (pid, tid) of those that are written */

	/* The track at hand. Its times are whole microseconds since the origin, as in the file. */
	uint32_t pid, tid;
	uint64_t end;
	ARRAY(struct open_slice) open;
};

/* A name as JSON. Perfetto 52 takes every `\"` for a quote within a string, even in `"C:\\"`. */
static char *quote(const char *name)
{
	autofree char *text = json_text(json_string(name), 0);

	if (!text_ends_with(name, "\\"))
		return TAKE_PTR(text);
	return xasprintf("%.*su005c\"", (int)(strlen(text) - strlen("\\\"")), text);
}

static uint32_t add_call(struct trace *trace, const char *category, const char *name)
{
	autofree char *quoted = quote(name);
	autofree char *text = xasprintf("\"cat\":\"%s\",\"name\":%s", category, quoted);

	return interner_add(&trace->calls, text, strlen(text));
}

static uint32_t frame_call(struct trace *trace, frame_id frame)
{
	if (!trace->call_of_frame[frame]) {
		autofree char *name = display_frame(trace->profile, trace->files, frame, false);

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

/* As a frame at the root. A span would cut every call that it lies in to pieces. */
static bool is_root(const struct trace *trace, const struct label_pair *label)
{
	return label_is_of_request(label) &&
	       strcmp(profile_string(trace->profile, label->key), SPAN_ID_LABEL) != 0;
}

static uint32_t label_call(struct trace *trace, const struct label_pair *label)
{
	uint32_t index = interner_add(&trace->labels, label, sizeof(*label));

	if (index == trace->call_of_label.count) {
		autofree char *name =
			xasprintf("[%s %s]", profile_string(trace->profile, label->key),
				  profile_string(trace->profile, label->text));

		array_push(&trace->call_of_label, add_call(trace, "label", name));
	}
	return trace->call_of_label.items[index];
}

/*
 * Of slices with one start and length, Perfetto takes the first in the file as the parent. Those
 * end in one call of this, since every moment moves the end by a microsecond or more.
 */
static void close_slices(struct trace *trace, size_t depth)
{
	for (size_t i = depth; i < trace->open.count; i++) {
		struct open_slice slice = trace->open.items[i];

		fprintf(trace->out,
			",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ",\"dur\":%" PRIu64
			",%s}",
			trace->pid, trace->tid, slice.start, trace->end - slice.start,
			(const char *)interner_get(&trace->calls, slice.call, NULL));
	}
	trace->open.count = depth;
}

static void continue_slice(struct trace *trace, size_t depth, uint32_t call)
{
	if (depth < trace->open.count && trace->open.items[depth].call == call)
		return;
	close_slices(trace, depth);
	array_push(&trace->open, (struct open_slice){call, trace->end});
}

static void add_sample(struct trace *trace, const struct sample *sample, struct moment moment)
{
	string_id state = profile_label(trace->profile, sample->labels, LABEL_STATE);
	struct stack stack = profile_stack(trace->profile, sample->stack);
	struct labels labels = profile_labels(trace->profile, sample->labels);
	uint64_t end_ns = moment.time - trace->origin;
	uint64_t start = (end_ns - MIN(moment.count * trace->period, end_ns)) / NS_PER_US;
	uint64_t end = end_ns / NS_PER_US;
	uint64_t longest_gap =
		trace->period *
		(trace->is_wall && !moment.follows_break ? WALL_GAP_PERCENT : CPU_GAP_PERCENT) /
		100;
	size_t depth = 0;

	if (end <= MAX(start, trace->end))
		return;
	if (!trace->open.count || start > trace->end + longest_gap / NS_PER_US) {
		close_slices(trace, 0);
		trace->end = MAX(start, trace->end);
	}

	array_each(label, &labels)
		if (is_root(trace, label))
			continue_slice(trace, depth++, label_call(trace, label));
	for (size_t i = 0; i < stack.depth; i++)
		continue_slice(trace, depth++, frame_call(trace, stack.frames[i]));
	if (state)
		continue_slice(trace, depth++, state_call(trace, state));
	close_slices(trace, depth);
	trace->end = end;
}

static void add_moment(void *context, struct moment moment)
{
	struct trace *trace = context;
	const struct sample *sample = profile_descendant(trace->profile, moment.sample);

	if (sample)
		add_sample(trace, sample, moment);
	else
		close_slices(trace, 0);
}

static void write_name(struct trace *trace, const char *what, const char *name)
{
	autofree char *quoted = quote(name);

	fprintf(trace->out,
		",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s\",\"args\":{\"name\":%s}}",
		trace->pid, trace->tid, what, quoted);
}

/*
 * In joined profiles, threads of different hosts or times may have one ID. A thread that has ended
 * has 0 for its last moments, which Perfetto takes for its process's main thread.
 */
static bool takes_its_id(struct trace *trace)
{
	uint32_t key[] = {trace->pid, trace->tid}, count = interner_count(&trace->threads);

	return trace->tid && interner_add(&trace->threads, key, sizeof(key)) == count;
}

static int write_track(struct trace *trace, uint32_t track)
{
	const struct profile *profile = trace->profile;
	autofree char *name = NULL;
	labels_id labels;
	int r;

	if (!profile_track_labels(profile, track, &labels))
		return 0;
	name = group_track_name(profile, labels);
	trace->pid = profile_label_number(profile, labels, LABEL_PID);
	trace->tid = profile_label_number(profile, labels, LABEL_TID);
	if (profile_label(profile, labels, LABEL_TASK) || !takes_its_id(trace))
		trace->tid = FIRST_TASK_TID + track;
	trace->end = 0;
	write_name(trace, "process_name", profile_label_text(profile, labels, LABEL_PROCESS));
	write_name(trace, "thread_name", name);

	r = timeline_read(profile_timeline(profile), track, add_moment, trace);
	close_slices(trace, 0);
	return r;
}

static int trace_write(const struct profile *profile,
		       const struct format_options *options __attribute__((unused)), FILE *out)
{
	const struct timeline *timeline = profile_timeline(profile);
	const struct profile_info *info = profile_info(profile);
	autofree char *title = display_title(profile), *quoted = quote(title);
	struct trace trace = {
		.profile = profile,
		.files = file_names_of(profile),
		.out = out,
		.origin = timeline ? timeline_start(timeline, info->period) : 0,
		.period = info->period,
		.is_wall = measure_is(&info->measure, "wall"),
		.call_of_frame = xcalloc(profile_frame_count(profile), sizeof(uint32_t)),
		.call_of_state = xcalloc(profile_string_count(profile), sizeof(uint32_t)),
	};
	int r = 0;

	fprintf(out,
		"{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
		"{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"brood\",\"args\":{\"title\":%s}}",
		quoted);
	for (uint32_t track = 0; r == 0 && track < timeline_track_count(timeline); track++)
		r = write_track(&trace, track);
	fputs("\n]}\n", out);

	interner_clear(&trace.calls);
	interner_clear(&trace.threads);
	interner_clear(&trace.labels);
	array_free(&trace.call_of_label);
	array_free(&trace.open);
	free(trace.files);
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
