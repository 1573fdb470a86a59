/* Streamed, since a JSON library would first make an object of each of millions of numbers. */
#include "output/html/data.h"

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

static void write_string(const char *before, const char *text, FILE *out)
{
	autofree char *quoted = json_quote(text);

	fprintf(out, "%s%s", before, quoted);
}

static void write_about(const struct profile *profile, FILE *out)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *host = text_printable(info->host, strlen(info->host));
	autofree char *measure = display_measure(profile);
	autofree char *coverage = summary_coverage(profile);
	autofree char *base = profile_is_diff(profile) ? display_base(profile) : NULL;

	write_string("\"measure\":", measure, out);
	write_string(",\"host\":", host, out);
	write_string(",\"coverage\":", coverage, out);
	write_string(",\"base\":", base ?: "", out);
	fprintf(out, ",\"period\":%" PRIu64, info->period);
	fprintf(out, ",\"isTime\":%s,\"startMs\":%" PRIu64 ",\"durationMs\":%" PRIu64,
		measure_is_time(&info->measure) ? "true" : "false", info->start_ns / NS_PER_MS,
		info->duration_ns / NS_PER_MS);
}

static void write_labels(const struct profile *profile, const struct format_options *options,
			 FILE *out)
{
	fputs(",\n\"keys\":[", out);
	for (enum group_key key = 0; key < GROUP_KEY_COUNT; key++)
		write_string(comma(key), group_key_name(key), out);

	fputs("],\"groupBy\":[", out);
	for (size_t i = 0; i < options->group_count; i++)
		write_string(comma(i), group_key_name(options->group_by[i]), out);

	fputs("],\n\"labels\":[", out);
	for (labels_id id = 0; id < profile_labels_count(profile); id++) {
		fprintf(out, "%s[", comma(id));
		for (enum group_key key = 0; key < GROUP_KEY_COUNT; key++) {
			autofree char *text = group_text(profile, id, key);

			write_string(comma(key), text ?: "", out);
		}
		fputc(']', out);
	}
	fputc(']', out);
}

static void write_frames(const struct profile *profile, FILE *out)
{
	fputs(",\n\"frames\":[", out);
	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		const struct frame *frame = profile_frame(profile, id);
		const struct mapping *mapping = profile_mapping(profile, frame->mapping);
		autofree char *name = display_name(profile, id);
		autofree char *function = display_frame(profile, id, false);
		autofree char *text = display_frame(profile, id, true);

		fprintf(out, "%s[%d", comma(id), mapping->kind);
		write_string(",", name, out);
		write_string(",", function + strlen(name), out);
		write_string(",", text + strlen(name), out);
		write_string(",", profile_string(profile, mapping->path ?: frame->file), out);
		fputc(']', out);
	}
	fputc(']', out);
}

static int compare_stacks(const void *left, const void *right, void *profile)
{
	struct stack a = profile_stack(profile, *(const stack_id *)left);
	struct stack b = profile_stack(profile, *(const stack_id *)right);
	size_t level = shared_depth(a.frames, a.depth, b.frames, b.depth);

	if (level == a.depth || level == b.depth)
		return COMPARE(a.depth, b.depth);
	return COMPARE(a.frames[level], b.frames[level]);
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
		size_t shared =
			shared_depth(previous.frames, previous.depth, stack.frames, stack.depth);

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
	const struct history *history =
		options->history && options->history->slices.count > 1 ? options->history : NULL;

	fputc('{', out);
	write_about(profile, out);
	write_labels(profile, options, out);
	write_frames(profile, out);
	write_stacks(profile, places, out);
	write_samples(profile, history, places, out);
	write_slices(history, out);
	fputc('}', out);
}
