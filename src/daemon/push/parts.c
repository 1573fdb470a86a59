#include "daemon/push/parts.h"

#include <string.h>

#include "base/interner.h"
#include "daemon/push/series_limit.h"
#include "output/display.h"

/* Upper bounds on what things take in either protocol, beside their texts. */
#define SERIES_BYTES 512
#define SAMPLE_BYTES 64
#define LABEL_BYTES 48 /* of a request */
#define CALL_BYTES 3
#define FRAME_BYTES 96

/* The text labels of brood's own that each sample is sent with. */
#define SAMPLE_KEYS (KEY_BIT(LABEL_PROCESS) | KEY_BIT(LABEL_STATE) | KEY_BIT(LABEL_MEMORY))

struct entry {
	labels_id source;
	uint32_t tags; /* an index of `tag_sets` */
	struct sample sample;
};

struct parts {
	struct profile *profile;
	ARRAY(struct entry) entries; /* by source. Tickets count them, so the order must stay. */
	ARRAY(tag_list) tag_sets;    /* all different */
	struct interner folded;	     /* see series_limit() */
	struct part part;
	ARRAY(struct sample) samples; /* of the part, one series after another */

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

static size_t pick_labels(const struct profile *profile, labels_id id, unsigned keys,
			  struct label_pair *ret)
{
	struct labels all = profile_labels(profile, id);
	size_t count = 0;

	array_each(label, &all)
		if (!label->is_number && label->key < FIRST_OTHER_KEY && keys & KEY_BIT(label->key))
			ret[count++] = *label;
	return count;
}

static size_t pick_own_labels(const struct profile *profile, labels_id id, struct label_pair *ret)
{
	return pick_labels(profile, id, tags_source_keys(profile, id) | SAMPLE_KEYS, ret);
}

static labels_id source_labels(struct profile *profile, labels_id id)
{
	struct label_pair kept[MAX_LABELS];
	size_t count = pick_labels(profile, id, tags_source_keys(profile, id), kept);

	return profile_add_labels(profile, &(struct labels){kept, count});
}

/* Pyroscope refuses them in a sample's type and in a label's name, by either protocol. */
static char *without_dashes(char *name)
{
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static struct label_pair as_sent(struct parts *parts, const struct label_pair *label)
{
	struct profile *profile = parts->profile;
	autofree char *name = xstrdup(profile_string(profile, label->key));

	return TEXT_LABEL(profile_add_string(profile, without_dashes(name)),
			  series_folds(&parts->folded, label)
				  ? profile_add_string(profile, OTHER_VALUES)
				  : label->text);
}

/* Those keys, and the labels of its request. */
static labels_id sample_labels(struct parts *parts, labels_id id, unsigned keys)
{
	struct labels all = profile_labels(parts->profile, id);
	struct label_pair kept[MAX_LABELS];
	size_t count = pick_labels(parts->profile, id, keys, kept);

	array_each(label, &all)
		if (label_is_of_request(label))
			kept[count++] = as_sent(parts, label);
	return profile_add_labels(parts->profile, &(struct labels){kept, count});
}

static struct entry relabel(struct parts *parts, const struct sample *sample)
{
	unsigned keys = tags_source_keys(parts->profile, sample->labels);
	struct entry entry = {.source = source_labels(parts->profile, sample->labels),
			      .sample = *sample};

	entry.sample.labels = sample_labels(parts, sample->labels, keys | SAMPLE_KEYS);
	return entry;
}

static void gather_entries(struct parts *parts)
{
	autoarray ARRAY(struct entry) all = {};

	for (uint32_t i = 0; i < profile_sample_count(parts->profile); i++)
		array_push(&all, relabel(parts, profile_sample(parts->profile, i)));
	array_sort(&all, compare_entries);
	array_each(entry, &all) {
		if (entry > all.items && compare_entries(entry, entry - 1) == 0) {
			struct sample *last =
				&parts->entries.items[parts->entries.count - 1].sample;

			last->count += entry->sample.count;
			last->weight += entry->sample.weight;
		} else {
			array_push(&parts->entries, *entry);
		}
	}
}

/* Different sources can have the same tags, most of all where the user's replace brood's. */
static void tag_entries(struct parts *parts, const tag_list *user_tags, enum tag_naming naming)
{
	cleanup(interner_clear) struct interner known = {};

	array_each(entry, &parts->entries) {
		autofree char *text = NULL;
		tag_list tags;

		if (entry > parts->entries.items && entry->source == entry[-1].source) {
			entry->tags = entry[-1].tags;
			continue;
		}
		tags = tags_for(parts->profile, entry->source, user_tags, naming);
		text = tags_join(&tags);
		entry->tags = interner_add(&known, text, strlen(text));
		if (entry->tags == parts->tag_sets.count)
			array_push(&parts->tag_sets, tags);
		else
			tags_clear(&tags);
	}
}

struct parts *parts_new(struct profile *profile, const tag_list *user_tags, enum tag_naming naming)
{
	struct parts *parts = xnew(struct parts);

	without_dashes(profile_edit_info(profile)->measure.type);
	parts->part.profile = parts->profile = profile;
	series_limit(profile, pick_own_labels, &parts->folded);
	gather_entries(parts);
	parts->string_counted = xcalloc(profile_string_count(profile), sizeof(uint32_t));
	parts->frame_counted = xcalloc(profile_frame_count(profile), sizeof(uint32_t));
	tag_entries(parts, user_tags, naming);
	return parts;
}

void parts_free(struct parts *parts)
{
	if (!parts)
		return;
	profile_free(parts->profile);
	array_each(tags, &parts->tag_sets)
		tags_clear(tags);
	array_free(&parts->tag_sets);
	array_free(&parts->entries);
	interner_clear(&parts->folded);
	array_free(&parts->samples);
	array_free(&parts->part.series);
	free(parts->string_counted);
	free(parts->frame_counted);
	free(parts);
}

char *part_function_name(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	string_id file = frame->file ?: profile_mapping(profile, frame->mapping)->path;
	autofree char *name = display_name(profile, id);

	/* The whole path, since `api/views.py` is in many a package. */
	return file ? xasprintf("%s (%s)", name, profile_string(profile, file)) : TAKE_PTR(name);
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
	autofree char *name = NULL;

	if (TAKE(parts->frame_counted[id], parts->series_number) == parts->series_number)
		return 0;
	frame = profile_frame(parts->profile, id);
	mapping = profile_mapping(parts->profile, frame->mapping);
	name = part_function_name(parts->profile, id);
	return FRAME_BYTES + strlen(name) + string_bytes(parts, frame->name) +
	       string_bytes(parts, frame->file) + string_bytes(parts, mapping->path) +
	       string_bytes(parts, mapping->build_id);
}

/* What the sample adds to its series. */
static size_t sample_bytes(struct parts *parts, const struct sample *sample)
{
	struct labels labels = profile_labels(parts->profile, sample->labels);
	struct stack stack = profile_stack(parts->profile, sample->stack);
	size_t bytes = SAMPLE_BYTES;

	array_each(label, &labels) {
		bytes += string_bytes(parts, label->text);
		if (label_is_of_request(label))
			bytes += LABEL_BYTES + string_bytes(parts, label->key);
	}
	for (size_t i = 0; i < stack.depth; i++)
		bytes += CALL_BYTES + frame_bytes(parts, stack.frames[i]);
	return bytes;
}

/* Returns how many of the entries that are due fit in a part, which is at least one. */
static size_t measure_part(struct parts *parts, struct progress progress, size_t *bytes)
{
	const struct entry *due = parts->entries.items + progress.samples;
	size_t left = parts->entries.count - progress.samples, count = 0;

	for (*bytes = 0; count < left && count < MAX_PART_SAMPLES; count++) {
		bool starts_series = !count || due[count].source != due[count - 1].source;
		size_t more = starts_series ? SERIES_BYTES : 0;

		parts->series_number += starts_series;
		more += sample_bytes(parts, &due[count].sample);
		if (count && *bytes + more > (progress.max_bytes ?: MAX_PART_BYTES))
			break;
		*bytes += more;
	}
	return count;
}

static int compare_by_tags(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->tags, b->tags) ?: compare_entries(a, b);
}

static void fill_part(struct parts *parts, const struct entry *due, size_t count)
{
	autofree struct entry *entries = xmemdup(due, count * sizeof(*due));
	struct part *part = &parts->part;

	qsort(entries, count, sizeof(*entries), compare_by_tags);
	part->series.count = parts->samples.count = 0;
	array_reserve(&parts->samples, count);
	for (size_t i = 0; i < count; i++) {
		if (!i || entries[i].tags != entries[i - 1].tags)
			array_push(&part->series,
				   (struct series){&parts->tag_sets.items[entries[i].tags],
						   &parts->samples.items[i], 0});
		entries[i].sample.labels =
			sample_labels(parts, entries[i].sample.labels, SAMPLE_KEYS);
		array_push(&parts->samples, entries[i].sample);
		part->series.items[part->series.count - 1].count++;
	}
}

const struct part *parts_next(struct parts *parts, struct progress progress)
{
	struct part *part = &parts->part;
	size_t count;

	if (progress.samples >= parts->entries.count)
		return NULL;
	count = measure_part(parts, progress, &part->bytes);
	fill_part(parts, parts->entries.items + progress.samples, count);
	part->start_ns = profile_info(parts->profile)->start_ns + progress.parts * NS_PER_MS;
	part->after =
		(struct progress){progress.samples + count, progress.parts + 1, progress.max_bytes};
	return part;
}
