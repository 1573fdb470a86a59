#include "output/formats/html/data.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "output/display.h"
#include "output/formats/html/slices.h"
#include "output/formats/html/sources.h"
#include "output/idle.h"
#include "output/json.h"
#include "output/own_code.h"
#include "output/paths.h"
#include "output/summary.h"

#define MAX_KEYS 64 /* each set of labels has a text under each */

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

static void add_key(string_list *keys, const char *key)
{
	array_each(known, keys)
		if (strcmp(*known, key) == 0)
			return;
	array_push(keys, key);
}

/* An address may name brood's own keys whether or not any sample has them. */
static string_list page_keys(const struct profile *profile, const struct grouping *groups)
{
	static const char *const own[] = {"container", "unit", "process", "pid",
					  "thread",    "task", "state",	  "phase"};
	autoarray string_list present = group_keys_of(profile);
	string_list keys = {};

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		add_key(&keys, own[i]);
	for (size_t i = 0; i < groups->count; i++)
		add_key(&keys, groups->keys[i]);
	for (size_t i = 0; i < present.count && keys.count <= MAX_KEYS; i++)
		add_key(&keys, present.items[i]);
	if (keys.count > MAX_KEYS)
		log_warning("the page has room for %d labels, and leaves out those from '%s' on",
			    MAX_KEYS, keys.items[--keys.count]);
	return keys;
}

static json_t *about_json(const struct profile *profile, const struct grouping *groups,
			  const string_list *keys)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *host = text_printable(info->host, strlen(info->host));
	autofree char *unit = text_printable(info->measure.unit, strlen(info->measure.unit));
	autofree char *measure = display_measure(profile);
	autofree char *coverage = summary_coverage(profile);
	autofree char *caption = summary_caption(profile, " ");
	autofree char *base = profile_is_diff(profile) ? display_base(profile) : NULL;
	json_t *all_keys = json_array(), *group_keys = json_array();

	array_each(key, keys)
		json_array_append_new(all_keys, json_string(*key));
	for (size_t i = 0; i < groups->count; i++)
		json_array_append_new(group_keys, json_string(groups->keys[i]));
	return json_pack("{s:s, s:s, s:b, s:s, s:s, s:s, s:s, s:f, s:f, s:I, s:I, s:o, s:o}",
			 "measure", measure, "unit", unit, "isLevel",
			 measure_is_level(&info->measure), "host", host, "coverage", coverage,
			 "caption", caption, "base", base ?: "", "period", (double)info->period,
			 "basePeriod", (double)info->base.period * info->base.factor, "startMs",
			 (json_int_t)(info->start_ns / NS_PER_MS), "durationMs",
			 (json_int_t)(info->duration_ns / NS_PER_MS), "keys", all_keys, "groupBy",
			 group_keys);
}

static void write_labels(const struct profile *profile, const string_list *keys, FILE *out)
{
	fputs(",\n\"labels\":[", out);
	for (labels_id id = 0; id < profile_labels_count(profile); id++) {
		json_t *texts = json_array();

		array_each(key, keys) {
			autofree char *text = group_text(profile, id, *key);

			json_array_append_new(texts, json_string(text ?: ""));
		}
		write_json(comma(id), texts, 0, out);
	}
	fputc(']', out);
}

static json_t *frame_json(const struct profile *profile, const char *const *files, frame_id id,
			  bool is_own)
{
	const struct frame *frame = profile_frame(profile, id);
	const struct mapping *mapping = profile_mapping(profile, frame->mapping);
	autofree char *name = display_name(profile, id);
	autofree char *function = display_frame(profile, files, id, false);
	autofree char *text = display_frame(profile, files, id, true);

	return json_pack("[i, s, s, s, s, I, i]", mapping->kind, name, function + strlen(name),
			 text + strlen(name), profile_string(profile, mapping->path ?: frame->file),
			 (json_int_t)frame->line, is_own);
}

static void write_frames(const struct profile *profile, const string_list *own_code, FILE *out)
{
	autofree const char **files = file_names_of(profile);
	autofree bool *own = own_code_frames(profile, own_code);

	fputs(",\n\"frames\":[", out);
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		write_json(comma(id), frame_json(profile, files, id, own[id]), 0, out);
	fputc(']', out);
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

/* Samples that differ only in their slice are one to the page. */
struct sample_order {
	const struct profile *profile;
	const uint32_t *places; /* of the stacks */
};

static int compare_samples(const struct sample_order *order, const struct part *left,
			   const struct part *right)
{
	const struct sample *a = profile_sample(order->profile, left->sample);
	const struct sample *b = profile_sample(order->profile, right->sample);

	return COMPARE(order->places[a->stack], order->places[b->stack])
		       ?: COMPARE(a->labels, b->labels);
}

static int compare_parts(const void *left, const void *right, void *order)
{
	const struct part *a = left, *b = right;

	return compare_samples(order, a, b) ?: COMPARE(a->slice, b->slice);
}

/* Writes as one sample the parts that belong with the first. Returns the next. */
static const struct part *write_sample(const struct sample_order *order, const struct part *first,
				       const struct part *end, bool is_idle, FILE *out)
{
	const struct sample *sample = profile_sample(order->profile, first->sample);
	uint64_t period = profile_info(order->profile)->period, count = 0, weight = 0;
	const struct part *next = first;
	size_t in_slices = 0;

	for (; next < end && compare_samples(order, first, next) == 0; next++) {
		count += next->count;
		weight += next->weight;
		in_slices += next->slice != NO_SLICE;
	}
	fprintf(out, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d,%zu",
		sample->labels, order->places[sample->stack], count, weight, sample->base, is_idle,
		in_slices);
	for (const struct part *part = first; part < first + in_slices; part++)
		fprintf(out, ",%" PRIu32 ",%" PRIu64 ",%" PRId64, part->slice, part->count,
			(int64_t)(part->weight - part->count * period));
	return next;
}

static void write_samples(struct sample_order order, struct sliced *sliced, FILE *out)
{
	autofree bool *idle = idle_samples(order.profile);
	struct part *parts = sliced->parts.items;
	size_t count = sliced->parts.count;

	if (count)
		qsort_r(parts, count, sizeof(*parts), compare_parts, &order);
	fputs(",\n\"samples\":[", out);
	for (size_t i = 0; i < count;) {
		fputs(comma(i), out);
		i = write_sample(&order, parts + i, parts + count, idle[parts[i].sample], out) -
		    parts;
	}
	fputc(']', out);
}

static void write_slices(const struct sliced *sliced, FILE *out)
{
	fprintf(out, ",\n\"timed\":%s,\"slices\":[", sliced->is_timed ? "true" : "false");
	for (size_t i = 0; i < sliced->slices.count; i++) {
		const struct slice *slice = &sliced->slices.items[i];

		fprintf(out, "%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", comma(i),
			slice->start_ns / NS_PER_MS, slice->end_ns / NS_PER_MS,
			slice->covered_ns / NS_PER_MS);
	}
	fputc(']', out);
}

int page_data_write(const struct profile *profile, const struct format_options *options, FILE *out)
{
	autofree uint32_t *places = xcalloc(profile_stack_count(profile), sizeof(*places));
	autoarray string_list keys = page_keys(profile, &options->groups);
	cleanup(sliced_clear) struct sliced sliced = {};
	int r = sliced_make(profile, options->history, &sliced);

	if (r < 0)
		return r;
	write_json("{", about_json(profile, &options->groups, &keys), JSON_EMBED, out);
	write_labels(profile, &keys, out);
	write_frames(profile, &options->own_code, out);
	write_json(",\n\"sources\":", page_sources_json(profile, &options->source_folders), 0, out);
	write_stacks(profile, places, out);
	write_samples((struct sample_order){profile, places}, &sliced, out);
	write_slices(&sliced, out);
	fputc('}', out);
	return 0;
}
