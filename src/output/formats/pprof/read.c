/* Reading pprof: from its tables, which refer to each other by ids, to a profile. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "output/formats/pprof/times.h"

/* Inlining lets a few bytes stand for a deep stack, so the size of a file doesn't bound this. */
#define MAX_FRAMES_IN_ALL (READ_MAX_MEMORY / sizeof(frame_id))

/* A mapping, function or location under its id, with what has been made of it. */
struct entry {
	uint64_t id;
	const void *message;
	uint32_t first, count; /* a mapping's id; or a location's frames, as a part of `frames` */
};

typedef ARRAY(struct entry) table;

struct reader {
	struct pprof_message message;
	struct profile *profile;
	string_id *strings; /* by index; 0 until first used */
	table mappings, functions, locations;
	ARRAY(frame_id) frames, stack;

	/* By a location's id less one: its only frame plus one, or 0. */
	frame_id *shortcuts;
	ARRAY(uint32_t) indexes; /* in the profile, of each sample so far; or NO_SAMPLE */
	size_t frames_in_all;
	bool long_name;
};

static void reader_clear(struct reader *reader)
{
	pprof_message_clear(&reader->message);
	free(reader->strings);
	free(reader->shortcuts);
	array_free(&reader->mappings);
	array_free(&reader->functions);
	array_free(&reader->locations);
	array_free(&reader->frames);
	array_free(&reader->stack);
	array_free(&reader->indexes);
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(((const struct entry *)left)->id, ((const struct entry *)right)->id);
}

#define FILL_TABLE(reader, field)                                                                  \
	do {                                                                                       \
		const Pprof__Profile *root_ = (reader)->message.root;                              \
		bool sorted_ = true;                                                               \
		for (size_t i_ = 0; i_ < root_->n_##field; i_++) {                                 \
			array_push(&(reader)->field, (struct entry){.id = root_->field[i_]->id,    \
								    .message = root_->field[i_]}); \
			sorted_ &= root_->field[i_]->id == i_ + 1;                                 \
		}                                                                                  \
		if (!sorted_)                                                                      \
			array_sort(&(reader)->field, compare_ids);                                 \
	} while (0)

/* Ids may be any numbers, but most writers count from 1. */
static inline const struct entry *find(struct reader *reader, const table *entries, uint64_t id)
{
	const struct entry *found;

	if (id - 1 < entries->count && entries->items[id - 1].id == id)
		return &entries->items[id - 1];
	found = array_find(entries, &(struct entry){.id = id}, compare_ids);
	reader->message.broken |= !found;
	return found;
}

static string_id add_string(struct reader *reader, int64_t index)
{
	const char *text = pprof_message_text(&reader->message, index);

	if (!*text || reader->long_name)
		return 0;
	reader->long_name = strlen(text) > READ_MAX_NAME;
	return reader->strings[index] = profile_add_string(reader->profile, text);
}

/* Every label takes three of these, so the usual cases cost no call. */
static inline string_id string_at(struct reader *reader, int64_t index)
{
	if (!index)
		return 0;
	if ((uint64_t)index < reader->message.root->n_strings && reader->strings[index])
		return reader->strings[index];
	return add_string(reader, index);
}

static mapping_id read_mapping(struct reader *reader, const Pprof__Mapping *message)
{
	const char *path = pprof_message_text(&reader->message, message->file);
	struct mapping mapping = {.kind = FRAME_NATIVE};

	if (strcmp(path, PPROF_PYTHON) == 0)
		mapping.kind = FRAME_PYTHON;
	else if (strcmp(path, PPROF_MARKERS) == 0)
		mapping.kind = FRAME_MARKER;
	else if (text_after(path, PPROF_KERNEL))
		mapping.kind = FRAME_KERNEL;
	else
		mapping.path = string_at(reader, message->file);
	if (mapping.path &&
	    interner_find(&reader->message.interpreters, path, strlen(path), &(uint32_t){0}) &&
	    !interner_find(&reader->message.embedders, &message->id, sizeof(message->id),
			   &(uint32_t){0}))
		mapping.kind = FRAME_INTERPRETER;
	mapping.build_id = string_at(reader, message->build_id);
	return profile_add_mapping(reader->profile, &mapping);
}

/* `frame` has the location's mapping and address. */
static frame_id read_line(struct reader *reader, const Pprof__Line *line, struct frame frame)
{
	const struct entry *entry = find(reader, &reader->functions, line->function_id);
	const Pprof__Function *function = entry ? entry->message : &(Pprof__Function){};
	const char *name = pprof_message_text(&reader->message, function->name);
	char address[sizeof("0x") + 16] = "";

	/* brood writes a frame without a name under its address. */
	if (*name == '0')
		snprintf(address, sizeof(address), "0x%" PRIx64, frame.address);
	if (strcmp(name, address) != 0) {
		frame.name = string_at(reader, function->name);
		frame.address = 0;
	}
	frame.file = string_at(reader, function->file);
	frame.line = line->line == (uint32_t)line->line ? line->line : 0;
	frame.start_line = function->start_line;
	if (!reader->message.is_own &&
	    text_ends_with(profile_string(reader->profile, frame.file), ".py"))
		frame.mapping = profile_add_mapping(reader->profile,
						    &(struct mapping){.kind = FRAME_PYTHON});
	return profile_add_frame(reader->profile, &frame);
}

static void read_location(struct reader *reader, struct entry *entry)
{
	const Pprof__Location *location = entry->message;
	const struct entry *mapping =
		location->mapping_id ? find(reader, &reader->mappings, location->mapping_id) : NULL;
	struct frame frame = {.address = location->address};

	if (mapping) {
		const Pprof__Mapping *message = mapping->message;

		frame.mapping = mapping->first;
		frame.address += message->offset - message->start;
	} else {
		frame.mapping = profile_add_mapping(reader->profile,
						    &(struct mapping){.kind = FRAME_NATIVE});
	}

	/* Inlined functions come before the one that holds them. */
	entry->first = reader->frames.count;
	for (size_t i = location->n_lines; i > 0; i--)
		array_push(&reader->frames, read_line(reader, location->lines[i - 1], frame));
	if (!location->n_lines)
		array_push(&reader->frames, profile_add_frame(reader->profile, &frame));
	entry->count = reader->frames.count - entry->first;
	if (entry->count == 1 && entry->id - 1 < reader->locations.count)
		reader->shortcuts[entry->id - 1] = reader->frames.items[entry->first] + 1;
}

static struct label_pair read_label(struct reader *reader, const Pprof__Label *message)
{
	struct label_pair label =
		TEXT_LABEL(string_at(reader, message->key), string_at(reader, message->text));
	uint64_t id;

	if (!label.text) {
		label = NUMBER_LABEL(label.key, message->number);
		label.text = string_at(reader, message->unit);
	} else if ((label.key == LABEL_PID || label.key == LABEL_TID) &&
		   parse_number(profile_string(reader->profile, label.text), 1, UINT32_MAX, &id) ==
			   0) {
		/* Some tools have only text for labels. */
		label = NUMBER_LABEL(label.key, (int64_t)id);
	}
	return label;
}

/* brood's keys go first, and the others by name, since their numbers differ between files. */
static bool goes_after(const struct profile *profile, string_id key, string_id other)
{
	if (key < FIRST_OTHER_KEY || other < FIRST_OTHER_KEY)
		return key > other;
	return strcmp(profile_string(profile, key), profile_string(profile, other)) > 0;
}

/* Sorted, since Go writes one set in any order. The values of a repeated key keep theirs. */
static labels_id read_labels(struct reader *reader, const Pprof__Sample *sample)
{
	struct label_pair items[MAX_LABELS];
	size_t count = 0, at;

	for (size_t i = 0; i < sample->n_labels; i++) {
		struct label_pair label = read_label(reader, sample->labels[i]);

		if (!label.text && !label.number)
			continue;
		for (at = count++; at && goes_after(reader->profile, items[at - 1].key, label.key);
		     at--)
			items[at] = items[at - 1];
		items[at] = label;
	}
	return profile_add_labels(reader->profile, &(struct labels){items, count});
}

static int read_stack(struct reader *reader, const Pprof__Sample *sample, stack_id *ret, char **why)
{
	frame_id *frames = array_reserve(&reader->stack, READ_MAX_DEPTH);
	size_t depth = 0;

	for (size_t i = sample->n_location_ids; i > 0; i--) {
		uint64_t id = sample->location_ids[i - 1];
		frame_id shortcut =
			id - 1 < reader->locations.count ? reader->shortcuts[id - 1] : 0;
		const struct entry *location;

		if (shortcut && depth < READ_MAX_DEPTH) {
			frames[depth++] = shortcut - 1;
			continue;
		}
		location = find(reader, &reader->locations, id);
		if (!location)
			continue;
		if (location->count > READ_MAX_DEPTH - depth)
			return refuse(why, "a stack is deeper than the limit of %d frames",
				      READ_MAX_DEPTH);
		for (size_t j = 0; j < location->count; j++)
			frames[depth++] = reader->frames.items[location->first + j];
	}
	reader->frames_in_all += depth;
	if (reader->frames_in_all > MAX_FRAMES_IN_ALL)
		return refuse(why, "its stacks have more than %zu frames, the limit for one file",
			      MAX_FRAMES_IN_ALL);
	*ret = profile_add_stack(reader->profile, (struct stack){frames, depth});
	return 0;
}

static int read_sample(struct reader *reader, const Pprof__Sample *from, char **why)
{
	const struct pprof_message *message = &reader->message;
	uint64_t period = profile_info(reader->profile)->period;
	struct sample sample = {};
	int r;

	if (from->n_values != message->root->n_sample_types)
		return refuse(why, "it is corrupt: a sample has the wrong number of values");
	if (from->n_labels > MAX_LABELS)
		return refuse(why, "a sample has more labels than the limit of %d", MAX_LABELS);
	if (from->values[message->value_index] < 0)
		return refuse(
			why,
			"it has values below zero, as a difference of two profiles does. Give both, with --diff");
	if (__builtin_mul_overflow(from->values[message->value_index], message->scale,
				   &sample.weight))
		sample.weight = UINT64_MAX;
	if (!sample.weight) {
		array_push(&reader->indexes, NO_SAMPLE);
		return 0;
	}

	sample.count = message->count_index >= 0 ? (uint64_t)from->values[message->count_index]
						 : (sample.weight + period / 2) / period ?: 1;
	sample.labels = read_labels(reader, from);
	r = read_stack(reader, from, &sample.stack, why)
		    ?: read_check_room(reader->profile, &sample, why);
	if (r == 0)
		array_push(&reader->indexes, profile_add_sample(reader->profile, &sample));
	return r;
}

int pprof_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
	       char **why)
{
	cleanup(reader_clear) struct reader reader = {.profile = profile};
	int r = pprof_message_open(&reader.message, bytes, profile_edit_info(profile), why);
	const Pprof__Profile *root = reader.message.root;

	if (r < 0)
		return r;
	reader.strings = xcalloc(root->n_strings, sizeof(*reader.strings));
	reader.shortcuts = xcalloc(root->n_locations, sizeof(*reader.shortcuts));
	FILL_TABLE(&reader, mappings);
	FILL_TABLE(&reader, functions);
	FILL_TABLE(&reader, locations);

	array_each(entry, &reader.mappings)
		entry->first = read_mapping(&reader, entry->message);
	array_each(entry, &reader.locations)
		read_location(&reader, entry);
	for (size_t i = 0; i < root->n_samples; i++)
		if (read_sample(&reader, root->samples[i], why) < 0)
			return -EBADMSG;

	if (reader.long_name)
		return refuse(why, "a name is longer than the limit of %zu bytes", READ_MAX_NAME);
	if (reader.message.broken)
		return refuse(why, "it is cut short or corrupt: it refers to parts that it lacks");
	if (options->times && reader.message.is_own)
		return pprof_times_read(root, reader.indexes.items, profile, why);
	return 0;
}
