#include "profile/profile.h"

#include <assert.h>
#include <string.h>

#include "base/interner.h"
#include "base/text.h"
#include "profile/samples.h"

struct profile {
	struct profile_info info;
	struct interner strings, mappings, frames, stacks, labels;
	struct samples samples;
	bool allows_repeats;
	uint64_t total_count, total_weight, total_base;
	struct timeline *timeline;
	ARRAY(uint32_t) places; /* see profile_set_timeline() */
};

static const char *const first_strings[FIRST_OTHER_KEY] = {
	[0] = "",
	[LABEL_PID] = "pid",
	[LABEL_TID] = "tid",
	[LABEL_PROCESS] = "process",
	[LABEL_THREAD] = "thread",
	[LABEL_CONTAINER] = "container",
	[LABEL_POD] = "pod",
	[LABEL_NAMESPACE] = "namespace",
	[LABEL_UNIT] = "unit",
	[LABEL_CONTAINER_ID] = "container_id",
	[LABEL_TASK] = "task",
	[LABEL_STATE] = "state",
	[LABEL_PHASE] = "phase",
	[LABEL_MEMORY] = "memory",
};

bool label_is_broods(const char *key)
{
	for (size_t i = 1; i < FIRST_OTHER_KEY; i++)
		if (strcmp(key, first_strings[i]) == 0)
			return true;
	return false;
}

bool label_is_of_trace(const char *key)
{
	return strcmp(key, TRACE_ID_LABEL) == 0 || strcmp(key, SPAN_ID_LABEL) == 0;
}

struct profile *profile_new(const struct profile_info *info)
{
	struct profile *profile = xnew(struct profile);

	profile->info = *info;
	for (size_t i = 0; i < FIRST_OTHER_KEY; i++)
		profile_add_string(profile, first_strings[i]);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	interner_clear(&profile->strings);
	interner_clear(&profile->mappings);
	interner_clear(&profile->frames);
	interner_clear(&profile->stacks);
	interner_clear(&profile->labels);
	samples_clear(&profile->samples);
	timeline_unref(profile->timeline);
	array_free(&profile->places);
	free(profile);
}

const struct profile_info *profile_info(const struct profile *profile)
{
	return &profile->info;
}

struct profile_info *profile_edit_info(struct profile *profile)
{
	return &profile->info;
}

void profile_allow_repeats(struct profile *profile)
{
	profile->allows_repeats = true;
}

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != ';')
		text++;
	return !*text;
}

string_id profile_add_string(struct profile *profile, const char *text)
{
	autofree char *clean = NULL;
	size_t size = strlen(text);
	string_id id;

	if (is_plain(text))
		return interner_add(&profile->strings, text, size);

	/* Text that is already here is clean. */
	if (interner_find(&profile->strings, text, size, &id))
		return id;

	clean = text_printable(text, size);
	for (char *c = clean; (c = strchr(c, ';'));)
		*c = ':';
	return interner_add(&profile->strings, clean, strlen(clean));
}

mapping_id profile_add_mapping(struct profile *profile, const struct mapping *mapping)
{
	return interner_add(&profile->mappings, mapping, sizeof(*mapping));
}

static uint32_t add_to(struct profile *profile, struct interner *table, const void *key,
		       size_t size)
{
	return (profile->allows_repeats ? interner_append : interner_add)(table, key, size);
}

frame_id profile_add_frame(struct profile *profile, const struct frame *frame)
{
	return add_to(profile, &profile->frames, frame, sizeof(*frame));
}

frame_id profile_add_marker(struct profile *profile, enum frame_kind kind, const char *name)
{
	struct frame frame = {
		.mapping = profile_add_mapping(profile, &(struct mapping){.kind = kind}),
		.name = profile_add_string(profile, name),
	};

	return profile_add_frame(profile, &frame);
}

stack_id profile_add_stack(struct profile *profile, struct stack stack)
{
	return add_to(profile, &profile->stacks, stack.frames, stack.depth * sizeof(frame_id));
}

labels_id profile_add_labels(struct profile *profile, const struct labels *labels)
{
	assert(labels->count <= MAX_LABELS);
	return interner_add(&profile->labels, labels->items,
			    labels->count * sizeof(struct label_pair));
}

static const struct label_pair *find_label(const struct profile *profile, labels_id id,
					   string_id key, bool is_number)
{
	static const struct label_pair none;
	struct labels labels = profile_labels(profile, id);

	for (size_t i = labels.count; i-- > 0;)
		if (labels.items[i].key == key && labels.items[i].is_number == is_number)
			return &labels.items[i];
	return &none;
}

/* The set stays filed under its old hash, where no look-up for the old text matches it any more. */
void profile_relabel(struct profile *profile, labels_id id, string_id key, const char *text)
{
	struct label_pair *label = (struct label_pair *)find_label(profile, id, key, false);

	assert(label->key == key);
	label->text = profile_add_string(profile, text);
}

uint32_t profile_add_sample(struct profile *profile, const struct sample *sample)
{
	profile->total_count += sample->count;
	profile->total_weight += sample->weight;
	profile->total_base += sample->base;
	if (!profile->allows_repeats)
		return samples_add(&profile->samples, sample);
	array_push(&profile->samples.list, *sample);
	return profile->samples.list.count - 1;
}

void profile_add_samples(struct profile *profile, const struct sample *samples, size_t count,
			 uint32_t *indexes)
{
	samples_prefetch(&profile->samples, samples, count);
	for (size_t i = 0; i < count; i++)
		indexes[i] = profile_add_sample(profile, &samples[i]);
}

/* In these three, a part that wasn't found becomes UINT32_MAX, and then neither is the whole. */
static void renumber_mapping(const void *context, void *key, size_t size __attribute__((unused)))
{
	const struct renumbering *numbers = context;
	struct mapping *mapping = key;

	*mapping = (struct mapping){.kind = mapping->kind,
				    .path = numbers->strings[mapping->path] - 1,
				    .build_id = numbers->strings[mapping->build_id] - 1};
}

static void renumber_frame(const void *context, void *key, size_t size __attribute__((unused)))
{
	const struct renumbering *numbers = context;
	struct frame *frame = key;

	frame->mapping = numbers->mappings[frame->mapping] - 1;
	frame->name = numbers->strings[frame->name] - 1;
	frame->file = numbers->strings[frame->file] - 1;
}

static void renumber_stack(const void *context, void *key, size_t size)
{
	const struct renumbering *numbers = context;
	frame_id *frames = key;

	for (size_t i = 0; i < size / sizeof(*frames); i++)
		frames[i] = numbers->frames[frames[i]] - 1;
}

void profile_find_all(const struct profile *profile, const struct profile *from,
		      const struct renumbering *numbers)
{
	interner_find_all(&profile->strings, &from->strings, NULL, NULL, numbers->strings);
	interner_find_all(&profile->mappings, &from->mappings, renumber_mapping, numbers,
			  numbers->mappings);
	interner_find_all(&profile->frames, &from->frames, renumber_frame, numbers,
			  numbers->frames);
	interner_find_all(&profile->stacks, &from->stacks, renumber_stack, numbers,
			  numbers->stacks);
}

const char *profile_string(const struct profile *profile, string_id id)
{
	return interner_get(&profile->strings, id, NULL);
}

const struct mapping *profile_mapping(const struct profile *profile, mapping_id id)
{
	return interner_get(&profile->mappings, id, NULL);
}

const struct frame *profile_frame(const struct profile *profile, frame_id id)
{
	return interner_get(&profile->frames, id, NULL);
}

enum frame_kind profile_frame_kind(const struct profile *profile, frame_id id)
{
	return profile_mapping(profile, profile_frame(profile, id)->mapping)->kind;
}

struct stack profile_stack(const struct profile *profile, stack_id id)
{
	size_t size;
	const frame_id *frames = interner_get(&profile->stacks, id, &size);

	return (struct stack){.frames = frames, .depth = size / sizeof(frame_id)};
}

struct labels profile_labels(const struct profile *profile, labels_id id)
{
	size_t size;
	const struct label_pair *items = interner_get(&profile->labels, id, &size);

	return (struct labels){.items = items, .count = size / sizeof(*items)};
}

string_id profile_label(const struct profile *profile, labels_id id, string_id key)
{
	return find_label(profile, id, key, false)->text;
}

const char *profile_label_text(const struct profile *profile, labels_id id, string_id key)
{
	return profile_string(profile, profile_label(profile, id, key));
}

int64_t profile_label_number(const struct profile *profile, labels_id id, string_id key)
{
	return find_label(profile, id, key, true)->number;
}

const struct sample *profile_sample(const struct profile *profile, uint32_t index)
{
	return &profile->samples.list.items[index];
}

const struct timeline *profile_timeline(const struct profile *profile)
{
	return profile->timeline;
}

void profile_set_timeline(struct profile *profile, struct timeline *timeline,
			  const uint32_t *places, size_t count)
{
	timeline_unref(TAKE(profile->timeline, timeline_ref(timeline)));
	profile->places.count = 0;
	for (size_t i = 0; i < count; i++)
		array_push(&profile->places, places[i]);
}

void profile_descend(struct profile *to, const struct profile *from, const uint32_t *new_indexes)
{
	size_t count = from->timeline ? from->places.count ?: from->samples.list.count : 0;

	profile_set_timeline(to, from->timeline, NULL, 0);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t index = profile_descendant_index(from, i);

		array_push(&to->places, index == NO_SAMPLE ? NO_SAMPLE : new_indexes[index]);
	}
}

uint32_t profile_descendant_index(const struct profile *profile, uint32_t origin)
{
	return profile->places.count ? profile->places.items[origin] : origin;
}

const struct sample *profile_descendant(const struct profile *profile, uint32_t origin)
{
	uint32_t index = profile_descendant_index(profile, origin);

	return index == NO_SAMPLE ? NULL : profile_sample(profile, index);
}

struct last_sample {
	const struct profile *profile;
	const struct sample *found;
};

static void note_sample(void *context, struct moment moment)
{
	struct last_sample *last = context;

	last->found = profile_descendant(last->profile, moment.sample) ?: last->found;
}

bool profile_track_labels(const struct profile *profile, uint32_t track, labels_id *ret)
{
	struct last_sample last = {.profile = profile};

	note_sample(&last, timeline_last(profile->timeline, track));
	if (!last.found)
		timeline_read(profile->timeline, track, note_sample, &last);
	if (last.found)
		*ret = last.found->labels;
	return last.found;
}

uint32_t profile_string_count(const struct profile *profile)
{
	return interner_count(&profile->strings);
}

uint32_t profile_mapping_count(const struct profile *profile)
{
	return interner_count(&profile->mappings);
}

uint32_t profile_frame_count(const struct profile *profile)
{
	return interner_count(&profile->frames);
}

uint32_t profile_stack_count(const struct profile *profile)
{
	return interner_count(&profile->stacks);
}

uint32_t profile_labels_count(const struct profile *profile)
{
	return interner_count(&profile->labels);
}

uint32_t profile_sample_count(const struct profile *profile)
{
	return profile->samples.list.count;
}

uint64_t profile_total_count(const struct profile *profile)
{
	return profile->total_count;
}

uint64_t profile_total_weight(const struct profile *profile)
{
	return profile->total_weight;
}

uint64_t profile_total_base(const struct profile *profile)
{
	return profile->total_base;
}

bool profile_is_diff(const struct profile *profile)
{
	return profile->info.base.scaling != NOT_COMPARED;
}

bool profile_has_room(const struct profile *profile, uint64_t count, uint64_t weight)
{
	return count <= INT64_MAX - profile->total_count &&
	       weight <= INT64_MAX - profile->total_weight;
}

size_t profile_memory(const struct profile *profile)
{
	return profile->strings.bytes + profile->mappings.bytes + profile->frames.bytes +
	       profile->stacks.bytes + profile->labels.bytes + samples_memory(&profile->samples);
}
