#include "push/parts.h"

#include <string.h>

/* Upper bounds on what things take in either protocol, beside their texts. */
#define SERIES_BYTES 512
#define SAMPLE_BYTES 64
#define CALL_BYTES 3
#define FRAME_BYTES 96

struct entry {
	labels_id source;
	struct sample sample;
};

struct parts {
	struct profile *profile;
	ARRAY(struct sample) samples; /* one series after another */
	ARRAY(labels_id) sources;     /* of each */
	struct part part;

	/* For each string and frame, the last series whose size it was counted in. */
	uint32_t *string_counted, *frame_counted;
	uint32_t series_number;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->source, b->source) ?: COMPARE(a->sample.labels, b->sample.labels) ?:
		COMPARE(a->sample.stack, b->sample.stack);
}

static struct entry relabel(struct profile *profile, const struct sample *sample)
{
	const struct labels *all = profile_labels(profile, sample->labels);
	struct labels labels = tags_source(profile, all);
	struct entry entry = {profile_add_labels(profile, &labels), *sample};

	labels.text[LABEL_PROCESS] = all->text[LABEL_PROCESS];
	labels.text[LABEL_STATE] = all->text[LABEL_STATE];
	entry.sample.labels = profile_add_labels(profile, &labels);
	return entry;
}

struct parts *parts_new(struct profile *profile)
{
	struct parts *parts = xnew(struct parts);
	autoarray ARRAY(struct entry) entries = {};

	parts->part.profile = parts->profile = profile;
	parts->string_counted = xcalloc(profile_string_count(profile), sizeof(uint32_t));
	parts->frame_counted = xcalloc(profile_frame_count(profile), sizeof(uint32_t));

	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		array_push(&entries, relabel(profile, profile_sample(profile, i)));
	array_sort(&entries, compare_entries);
	array_each(entry, &entries) {
		if (entry > entries.items && compare_entries(entry, entry - 1) == 0) {
			struct sample *last = &parts->samples.items[parts->samples.count - 1];

			last->count += entry->sample.count;
			last->value += entry->sample.value;
		} else {
			array_push(&parts->samples, entry->sample);
			array_push(&parts->sources, entry->source);
		}
	}
	return parts;
}

void parts_free(struct parts *parts)
{
	if (!parts)
		return;
	profile_free(parts->profile);
	array_free(&parts->samples);
	array_free(&parts->sources);
	array_free(&parts->part.series);
	free(parts->string_counted);
	free(parts->frame_counted);
	free(parts);
}

static size_t string_bytes(struct parts *parts, string_id id)
{
	if (TAKE(parts->string_counted[id], parts->series_number) == parts->series_number)
		return 0;
	return strlen(profile_string(parts->profile, id));
}

static size_t frame_bytes(struct parts *parts, frame_id id)
{
	const struct frame *frame;
	const struct mapping *mapping;

	if (TAKE(parts->frame_counted[id], parts->series_number) == parts->series_number)
		return 0;
	frame = profile_frame(parts->profile, id);
	mapping = profile_mapping(parts->profile, frame->mapping);
	return FRAME_BYTES + string_bytes(parts, frame->name) + string_bytes(parts, frame->file) +
	       string_bytes(parts, mapping->path) + string_bytes(parts, mapping->build_id);
}

/* What the sample adds to its series. */
static size_t sample_bytes(struct parts *parts, const struct sample *sample)
{
	const struct labels *labels = profile_labels(parts->profile, sample->labels);
	struct stack stack = profile_stack(parts->profile, sample->stack);
	size_t bytes = SAMPLE_BYTES;

	for (enum label label = 0; label < LABEL_COUNT; label++)
		bytes += string_bytes(parts, labels->text[label]);
	for (size_t i = 0; i < stack.depth; i++)
		bytes += CALL_BYTES + frame_bytes(parts, stack.frames[i]);
	return bytes;
}

const struct part *parts_after(struct parts *parts, size_t done)
{
	const labels_id *sources = parts->sources.items;
	struct part *part = &parts->part;
	size_t bytes = 0, i = done;

	part->series.count = 0;
	for (; i < parts->samples.count && i - done < MAX_PART_SAMPLES; i++) {
		const struct sample *sample = &parts->samples.items[i];
		bool starts_series = i == done || sources[i] != sources[i - 1];

		parts->series_number += starts_series;
		bytes += (starts_series ? SERIES_BYTES : 0) + sample_bytes(parts, sample);
		if (bytes > MAX_PART_BYTES && i > done)
			break;
		if (starts_series)
			array_push(&part->series,
				   (struct series){profile_labels(parts->profile, sources[i]),
						   sample, 0});
		part->series.items[part->series.count - 1].count++;
	}
	part->end = i;
	return i > done ? part : NULL;
}
