#include "output/formats/html/data.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "output/display.h"
#include "output/json.h"
#include "output/paths.h"
#include "output/summary.h"

static const char *comma(size_t index)
{
	return index ? "," : "";
}

/* Takes over the value. A `<` can only be in a string, where it could end the script element. */
static void write_json(const char *before, json_t *value, size_t flags, FILE *out)
{
	autofree char *text = json_text(value, flags);

	fputs(before, out);
	for (char *rest = text; rest;) {
		fputs(strsep(&rest, "<"), out);
		fputs(rest ? "\\u003c" : "", out);
	}
}

static const struct grouping page_keys = {
	8, .keys = {"container", "unit", "process", "pid", "thread", "task", "state", "phase"}};

static json_t *keys_json(const struct grouping *groups)
{
	json_t *names = json_array();

	for (size_t i = 0; i < groups->count; i++)
		json_array_append_new(names, json_string(groups->keys[i]));
	return names;
}

static json_t *about_json(const struct profile *profile, const struct format_options *options)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *host = text_printable(info->host, strlen(info->host));
	autofree char *unit = text_printable(info->measure.unit, strlen(info->measure.unit));
	autofree char *measure = display_measure(profile);
	autofree char *coverage = summary_caption(profile, " ");
	autofree char *base = profile_is_diff(profile) ? display_base(profile) : NULL;

	return json_pack("{s:s, s:s, s:s, s:s, s:s, s:f, s:I, s:I, s:o, s:o}", "measure", measure,
			 "unit", unit, "host", host, "coverage", coverage, "base", base ?: "",
			 "period", (double)info->period, "startMs",
			 (json_int_t)(info->start_ns / NS_PER_MS), "durationMs",
			 (json_int_t)(info->duration_ns / NS_PER_MS), "keys", keys_json(&page_keys),
			 "groupBy", keys_json(&options->groups));
}

static json_t *labels_json(const struct profile *profile, labels_id id)
{
	json_t *texts = json_array();

	for (size_t i = 0; i < page_keys.count; i++) {
		autofree char *text = group_text(profile, id, page_keys.keys[i]);

		json_array_append_new(texts, json_string(text ?: ""));
	}
	return texts;
}

static json_t *frame_json(const struct profile *profile, const char *const *files, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	const struct mapping *mapping = profile_mapping(profile, frame->mapping);
	autofree char *name = display_name(profile, id);
	autofree char *function = display_frame(profile, files, id, false);
	autofree char *text = display_frame(profile, files, id, true);

	return json_pack("[i, s, s, s, s]", mapping->kind, name, function + strlen(name),
			 text + strlen(name),
			 profile_string(profile, mapping->path ?: frame->file));
}

static int compare_stacks(const void *left, const void *right, void *profile)
{
	return stack_compare(profile_stack(profile, *(const stack_id *)left),
			     profile_stack(profile, *(const stack_id *)right));
}

/* Sorted, most of a stack is that of the one before. Fills `places` with where each has gone. */
static void write_stacks(const struct profile *profile, uint32_t *places, FILE *out)
{
	uint32_t count = profile_stack_count(profile);
	autofree stack_id *order = xcalloc(count, sizeof(*order));
	struct stack previous = {};

	for (stack_id id = 0; id < count; id++)
		order[id] = id;
	qsort_r(order, count, sizeof(*order), compare_stacks, (void *)profile);

	fputs(",\n\"stacks\":[", out);
	for (uint32_t i = 0; i < count; i++) {
		struct stack stack = profile_stack(profile, order[i]);
		size_t shared = stack_shared_depth(previous, stack);

		fprintf(out, "%s%zu,%zu", comma(i), shared, stack.depth - shared);
		for (size_t j = shared; j < stack.depth; j++)
			fprintf(out, ",%" PRIu32, stack.frames[j]);
		places[order[i]] = i;
		previous = stack;
	}
	fputc(']', out);
}

static int compare_samples(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	return COMPARE(a->stack, b->stack) ?: COMPARE(a->labels, b->labels) ?: COMPARE(a->slice, b->slice);
}

/* Writes as one those that differ from the first only in their slice. Returns the next. */
static const struct sample *write_sample(const struct sample *first, const struct sample *end,
					 const struct history *history, uint64_t period, FILE *out)
{
	const struct sample *next = first;
	struct sample sum = {};

	for (; next < end && next->stack == first->stack && next->labels == first->labels; next++) {
		sum.count += next->count;
		sum.weight += next->weight;
		sum.base += next->base;
	}
	fprintf(out, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%td",
		first->labels, first->stack, sum.count, sum.weight, sum.base,
		history ? next - first : 0);
	for (const struct sample *part = first; history && part < next; part++)
		fprintf(out, ",%zu,%" PRIu64 ",%" PRId64, history_find(history, part->slice),
			part->count, (int64_t)(part->weight - part->count * period));
	return next;
}

static void write_samples(const struct profile *profile, const struct history *history,
			  const uint32_t *places, FILE *out)
{
	uint32_t count = profile_sample_count(profile);
	autofree struct sample *samples = xcalloc(count, sizeof(*samples));

	for (uint32_t i = 0; i < count; i++) {
		samples[i] = *profile_sample(profile, i);
		samples[i].stack = places[samples[i].stack];
	}
	qsort(samples, count, sizeof(*samples), compare_samples);

	fputs(",\n\"samples\":[", out);
	for (const struct sample *next = samples; next < samples + count;) {
		fputs(comma(next - samples), out);
		next = write_sample(next, samples + count, history, profile_info(profile)->period,
				    out);
	}
	fputc(']', out);
}

static void write_slices(const struct history *history, FILE *out)
{
	fputs(",\n\"slices\":[", out);
	for (size_t i = 0; history && i < history->slices.count; i++) {
		const struct slice *slice = &history->slices.items[i];

		fprintf(out, "%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", comma(i),
			slice->start_ns / NS_PER_MS, slice->end_ns / NS_PER_MS,
			slice->covered_ns / NS_PER_MS);
	}
	fputc(']', out);
}

void page_data_write(const struct profile *profile, const struct format_options *options, FILE *out)
{
	autofree uint32_t *places = xcalloc(profile_stack_count(profile), sizeof(*places));
	autofree const char **files = file_names_of(profile);
	const struct history *history =
		options->history && options->history->slices.count > 1 ? options->history : NULL;

	write_json("{", about_json(profile, options), JSON_EMBED, out);
	fputs(",\n\"labels\":[", out);
	for (labels_id id = 0; id < profile_labels_count(profile); id++)
		write_json(comma(id), labels_json(profile, id), 0, out);
	fputs("],\n\"frames\":[", out);
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		write_json(comma(id), frame_json(profile, files, id), 0, out);
	fputc(']', out);
	write_stacks(profile, places, out);
	write_samples(profile, history, places, out);
	write_slices(history, out);
	fputc('}', out);
}
