/*
 * speedscope's own format: for each thread, its stacks in the order in which they were seen; or for
 * each process, those that hold its memory.
 */
#include <inttypes.h>

#include "base/array.h"
#include "output/display.h"
#include "output/format.h"
#include "output/json.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

/* One of speedscope's profiles: a track of the timeline, or else these samples. */
struct strand {
	uint32_t track;
	const uint32_t *samples;
	size_t count;
};

/* One pass over a strand, which joins equal neighbours and writes either stacks or weights. */
struct pass {
	const struct profile *profile;
	FILE *out;
	bool weights;

	stack_id stack;
	uint64_t weight, total;
};

static void end_run(struct pass *pass)
{
	struct stack stack;

	if (!pass->weight)
		return;
	fputs(pass->total ? "," : "", pass->out);
	pass->total += pass->weight;
	if (pass->weights) {
		fprintf(pass->out, "%" PRIu64, TAKE(pass->weight, 0));
		return;
	}
	stack = profile_stack(pass->profile, pass->stack);
	fputc('[', pass->out);
	for (size_t i = 0; i < stack.depth; i++)
		fprintf(pass->out, "%s%u", i ? "," : "", stack.frames[i]);
	fputc(']', pass->out);
	pass->weight = 0;
}

static void add_stack(struct pass *pass, stack_id stack, uint64_t weight)
{
	if (stack != pass->stack)
		end_run(pass);
	pass->stack = stack;
	pass->weight += weight;
}

static void add_moment(void *context, struct moment moment)
{
	struct pass *pass = context;
	const struct sample *sample = profile_descendant(pass->profile, moment.sample);

	if (sample)
		add_stack(pass, sample->stack, moment.count * profile_info(pass->profile)->period);
}

static int write_list(struct pass *pass, struct strand strand)
{
	int r = 0;

	fprintf(pass->out, ",\n\"%s\":[", pass->weights ? "weights" : "samples");
	if (!strand.count)
		r = timeline_read(profile_timeline(pass->profile), strand.track, add_moment, pass);
	for (size_t i = 0; i < strand.count; i++) {
		const struct sample *sample = profile_sample(pass->profile, strand.samples[i]);

		add_stack(pass, sample->stack, sample->weight);
	}
	end_run(pass);
	fputc(']', pass->out);
	return r;
}

static int write_strand(const struct profile *profile, struct strand strand, const char *name,
			FILE *out)
{
	autofree char *quoted = json_text(json_string(name), 0);
	struct pass stacks = {.profile = profile, .out = out},
		    weights = {.profile = profile, .out = out, .weights = true};
	int r;

	fprintf(out, "\n{\"type\":\"sampled\",\"name\":%s,\"unit\":\"%s\"", quoted,
		profile_info(profile)->measure.unit);
	r = write_list(&stacks, strand) ?: write_list(&weights, strand);
	fprintf(out, ",\n\"startValue\":0,\"endValue\":%" PRIu64 "}", weights.total);
	return r;
}

static int write_tracks(const struct profile *profile, FILE *out)
{
	uint32_t tracks = timeline_track_count(profile_timeline(profile));
	const char *separator = "";
	int r = 0;

	for (uint32_t track = 0; r == 0 && track < tracks; track++) {
		autofree char *process = NULL, *thread = NULL, *name = NULL;
		labels_id labels;

		if (!profile_track_labels(profile, track, &labels))
			continue;
		process = group_text(profile, labels, "pid");
		thread = group_track_name(profile, labels);
		name = xasprintf("%s: %s", process ?: MARKER_UNKNOWN, thread);
		fputs(TAKE(separator, ","), out);
		r = write_strand(profile, (struct strand){.track = track}, name, out);
	}
	return r;
}

static int64_t pid_of(const struct profile *profile, uint32_t sample)
{
	return profile_label_number(profile, profile_sample(profile, sample)->labels, LABEL_PID);
}

static int by_pid(const void *left, const void *right, void *profile)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(pid_of(profile, a), pid_of(profile, b)) ?: COMPARE(a, b);
}

static void write_processes(const struct profile *profile, FILE *out)
{
	uint32_t count = profile_sample_count(profile);
	autofree uint32_t *order = xcalloc(count, sizeof(*order));

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_pid, (void *)profile);
	for (uint32_t first = 0, end = 0; first < count; first = end) {
		autofree char *name =
			group_text(profile, profile_sample(profile, order[first])->labels, "pid");

		while (end < count && pid_of(profile, order[end]) == pid_of(profile, order[first]))
			end++;
		fputs(first ? "," : "", out);
		write_strand(profile, (struct strand){.samples = order + first, end - first},
			     name ?: MARKER_UNKNOWN, out);
	}
}

static void write_frame(const struct profile *profile, const char *const *files, frame_id id,
			FILE *out)
{
	const struct frame *frame = profile_frame(profile, id);
	autofree char *name = display_frame(profile, files, id, true);
	json_t *json = json_pack("{s:s}", "name", name);
	autofree char *text = NULL;

	/* speedscope merges frames that agree in all of these, as folded output does by text. */
	if (profile_frame_kind(profile, id) == FRAME_PYTHON && frame->file) {
		json_object_set_new(json, "file",
				    json_string(profile_string(profile, frame->file)));
		json_object_set_new(json, "line", json_integer(frame->line ?: frame->start_line));
	}
	text = json_text(json, 0);
	fprintf(out, "%s\n%s", id ? "," : "", text);
}

static int speedscope_write(const struct profile *profile,
			    const struct format_options *options __attribute__((unused)), FILE *out)
{
	autofree char *title = display_title(profile), *quoted = json_text(json_string(title), 0);
	autofree const char **files = file_names_of(profile);
	int r = 0;

	fprintf(out,
		"{\"$schema\":\"" SCHEMA "\",\"exporter\":\"brood@" BROOD_VERSION
		"\",\"name\":%s,\n"
		"\"shared\":{\"frames\":[",
		quoted);
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		write_frame(profile, files, id, out);
	fputs("]},\n\"profiles\":[", out);
	if (measure_is_level(&profile_info(profile)->measure))
		write_processes(profile, out);
	else
		r = write_tracks(profile, out);
	fputs("]}\n", out);
	return r < 0 ? r : format_finish(out);
}

const struct format speedscope_format = {
	.name = "speedscope",
	.endings = ENDINGS(".speedscope.json"),
	.needs_timeline = true,
	.takes_levels = true,
	.write = speedscope_write,
};
