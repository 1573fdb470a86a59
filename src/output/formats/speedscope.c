/* speedscope's own format: for each thread, its stacks in the order in which they were seen. */
#include <inttypes.h>

#include "output/display.h"
#include "output/format.h"
#include "output/json.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

/* One pass over a track, which joins equal neighbours and writes either stacks or weights. */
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

static void add_moment(void *context, struct moment moment)
{
	struct pass *pass = context;
	const struct sample *sample = profile_descendant(pass->profile, moment.sample);

	if (!sample)
		return;
	if (sample->stack != pass->stack)
		end_run(pass);
	pass->stack = sample->stack;
	pass->weight += moment.count * profile_info(pass->profile)->period;
}

static int write_list(struct pass *pass, uint32_t track)
{
	int r;

	fprintf(pass->out, ",\n\"%s\":[", pass->weights ? "weights" : "samples");
	r = timeline_read(profile_timeline(pass->profile), track, add_moment, pass);
	end_run(pass);
	fputc(']', pass->out);
	return r;
}

static int write_track(const struct profile *profile, uint32_t track, labels_id labels, FILE *out)
{
	autofree char *process = group_text(profile, labels, "pid");
	autofree char *thread = group_track_name(profile, labels);
	autofree char *name = xasprintf("%s: %s", process ?: MARKER_UNKNOWN, thread);
	autofree char *quoted = json_text(json_string(name), 0);
	struct pass stacks = {.profile = profile, .out = out},
		    weights = {.profile = profile, .out = out, .weights = true};
	int r;

	fprintf(out, "\n{\"type\":\"sampled\",\"name\":%s,\"unit\":\"%s\"", quoted,
		profile_info(profile)->measure.unit);
	r = write_list(&stacks, track) ?: write_list(&weights, track);
	fprintf(out, ",\n\"startValue\":0,\"endValue\":%" PRIu64 "}", weights.total);
	return r;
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
	uint32_t tracks = timeline_track_count(profile_timeline(profile));
	const char *separator = "";
	int r = 0;

	fprintf(out,
		"{\"$schema\":\"" SCHEMA "\",\"exporter\":\"brood@" BROOD_VERSION
		"\",\"name\":%s,\n"
		"\"shared\":{\"frames\":[",
		quoted);
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		write_frame(profile, files, id, out);
	fputs("]},\n\"profiles\":[", out);
	for (uint32_t track = 0; r == 0 && track < tracks; track++) {
		labels_id labels;

		if (!profile_track_labels(profile, track, &labels))
			continue;
		fputs(TAKE(separator, ","), out);
		r = write_track(profile, track, labels, out);
	}
	fputs("]}\n", out);
	return r < 0 ? r : format_finish(out);
}

const struct format speedscope_format = {
	.name = "speedscope",
	.endings = ENDINGS(".speedscope.json"),
	.needs_timeline = true,
	.write = speedscope_write,
};
