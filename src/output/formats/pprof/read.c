/* Reading pprof: from its tables, which refer to each other by ids, to a profile. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/text.h"
#include "output/formats/pprof/times.h"

/* Inlining lets a few bytes stand for a deep stack, so the size of a file doesn't bound this. */
#define MAX_FRAMES_IN_ALL (READ_MAX_MEMORY / sizeof(frame_id))

#define MEMO_SLOTS 4096

/* What some of the file's bytes have been read as. Others that hash alike take the slot over. */
struct memo {
	const uint8_t *bytes;
	uint32_t size, id;
};

/* What has been made of a location. */
struct location {
	uint64_t id;
	uint32_t first, count; /* a part of the reader's `frames`, the innermost first */
};

struct reader {
	struct pprof_message message;
	struct profile *profile;

	/* What the file's entries have become, by index. */
	string_id *strings; /* 0 until first used */
	mapping_id *mappings;
	uint32_t *samples; /* or NO_SAMPLE */
	ARRAY(struct location) locations;
	ARRAY(frame_id) frames;

	/* So many locations have one frame, and their index plus 1 for an id: all of brood's. */
	size_t plain_count;

	struct memo *stacks, *labels;
	size_t frames_in_all;
	bool long_name;

	/* Those at hand. */
	struct pprof_location location;
	struct pprof_sample sample;
	uint64_t *location_ids;
	frame_id *stack;
};

static void reader_clear(struct reader *reader)
{
	pprof_message_clear(&reader->message);
	free(reader->strings);
	free(reader->mappings);
	free(reader->samples);
	array_free(&reader->locations);
	array_free(&reader->frames);
	free(reader->stacks);
	free(reader->labels);
	array_free(&reader->location.lines);
	array_free(&reader->sample.values);
	free(reader->location_ids);
	free(reader->stack);
}

static int refuse_depth(char **why)
{
	return refuse(why, "a stack is deeper than the limit of %d frames", READ_MAX_DEPTH);
}

static int refuse_ids(char **why, const char *entries)
{
	return refuse(why, "it is corrupt: two %s have the same id", entries);
}

/* Mappings, functions and locations all start with their id. */
static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline uint64_t id_at(const void *items, size_t size, size_t index)
{
	return *(const uint64_t *)(items + index * size);
}

/* Ids may be any numbers, but most writers count from 1. False if two entries have the same. */
static bool sort_by_id(void *items, size_t count, size_t size)
{
	size_t i = 0;

	while (i < count && id_at(items, size, i) == i + 1)
		i++;
	if (i == count)
		return true;
	qsort(items, count, size, compare_ids);
	for (i = 1; i < count; i++)
		if (id_at(items, size, i) == id_at(items, size, i - 1))
			return false;
	return true;
}

#define SORT_BY_ID(table) sort_by_id((table)->items, (table)->count, sizeof(*(table)->items))

static inline const void *find(struct reader *reader, const void *items, size_t count, size_t size,
			       uint64_t id)
{
	const uint64_t *found = id - 1 < count ? items + (id - 1) * size : NULL;

	if (found && *found == id)
		return found;
	found = count ? bsearch(&id, items, count, size, compare_ids) : NULL;
	reader->message.broken |= !found;
	return found;
}

#define FIND(reader, table, id) \
	find(reader, (table)->items, (table)->count, sizeof(*(table)->items), id)

static string_id add_string(struct reader *reader, uint64_t index)
{
	const char *text = pprof_message_text(&reader->message, index);

	if (!*text || reader->long_name)
		return 0;
	reader->long_name = strlen(text) > READ_MAX_NAME;
	return reader->strings[index] = profile_add_string(reader->profile, text);
}

/* Every label takes three of these, so the usual cases cost no call. */
static inline string_id string_at(struct reader *reader, uint64_t index)
{
	if (!index)
		return 0;
	if (index < reader->message.tables.strings.count && reader->strings[index])
		return reader->strings[index];
	return add_string(reader, index);
}

static mapping_id read_mapping(struct reader *reader, const struct pprof_mapping *message)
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

/* brood writes a frame without a name under its address. */
static bool is_nameless(const char *name, uint64_t address)
{
	char text[sizeof("0x") + 16];

	if (*name != '0')
		return !*name;
	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	return strcmp(name, text) == 0;
}

static frame_id read_line(struct reader *reader, const struct pprof_line *line, mapping_id mapping,
			  uint64_t address)
{
	static const struct pprof_function none;
	const struct pprof_function *function =
		FIND(reader, &reader->message.tables.functions, line->function_id) ?: &none;
	struct frame frame = {.mapping = mapping, .start_line = function->start_line};

	if (is_nameless(pprof_message_text(&reader->message, function->name), address))
		frame.address = address;
	else
		frame.name = string_at(reader, function->name);
	frame.file = string_at(reader, function->file);
	frame.line = line->line == (uint32_t)line->line ? line->line : 0;
	if (!reader->message.is_own &&
	    text_ends_with(profile_string(reader->profile, frame.file), ".py"))
		frame.mapping = profile_add_mapping(reader->profile,
						    &(struct mapping){.kind = FRAME_PYTHON});
	return profile_add_frame(reader->profile, &frame);
}

static void read_location(struct reader *reader, const struct pprof_location *from)
{
	const struct pprof_tables *tables = &reader->message.tables;
	const struct pprof_mapping *in =
		from->mapping_id ? FIND(reader, &tables->mappings, from->mapping_id) : NULL;
	mapping_id mapping =
		in ? reader->mappings[in - tables->mappings.items]
		   : profile_add_mapping(reader->profile, &(struct mapping){.kind = FRAME_NATIVE});
	uint64_t address = from->address + (in ? in->offset - in->start : 0);

	if (reader->plain_count == reader->locations.count && from->id == reader->plain_count + 1 &&
	    from->lines.count <= 1)
		reader->plain_count++;
	array_push(&reader->locations,
		   (struct location){from->id, reader->frames.count, from->lines.count ?: 1});
	array_each(line, &from->lines)
		array_push(&reader->frames, read_line(reader, line, mapping, address));
	if (!from->lines.count)
		array_push(&reader->frames,
			   profile_add_frame(reader->profile, &(struct frame){.address = address,
									      .mapping = mapping}));
}

static struct label_pair read_label(struct reader *reader, const struct pprof_label *message)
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
static int read_labels(struct reader *reader, struct wire bytes, labels_id *ret, char **why)
{
	struct pprof_label messages[MAX_LABELS];
	struct label_pair items[MAX_LABELS];
	int found = pprof_decode_labels(bytes, messages, MAX_LABELS);
	size_t count = 0, at;

	if (found == -E2BIG)
		return refuse(why, "a sample has more labels than the limit of %d", MAX_LABELS);
	if (found < 0)
		return refuse(why, PPROF_MALFORMED);
	for (int i = 0; i < found; i++) {
		struct label_pair label = read_label(reader, &messages[i]);

		if (!label.text && !label.number)
			continue;
		for (at = count++; at && goes_after(reader->profile, items[at - 1].key, label.key);
		     at--)
			items[at] = items[at - 1];
		items[at] = label;
	}
	*ret = profile_add_labels(reader->profile, &(struct labels){items, count});
	return 0;
}

static int read_stack(struct reader *reader, struct wire bytes, stack_id *ret, char **why)
{
	uint64_t *ids = reader->location_ids;
	int count = pprof_decode_stack(bytes, ids, READ_MAX_DEPTH);
	frame_id *frames = reader->stack;
	size_t depth = 0;

	if (count < 0)
		return count == -E2BIG ? refuse_depth(why) : refuse(why, PPROF_MALFORMED);
	for (; count && ids[count - 1] - 1 < reader->plain_count; count--)
		frames[depth++] = reader->frames.items[ids[count - 1] - 1];
	while (count--) {
		const struct location *location = FIND(reader, &reader->locations, ids[count]);

		if (!location)
			continue;
		if (location->count > READ_MAX_DEPTH - depth)
			return refuse_depth(why);
		for (size_t i = location->count; i > 0; i--)
			frames[depth++] = reader->frames.items[location->first + i - 1];
	}
	*ret = profile_add_stack(reader->profile, (struct stack){frames, depth});
	return 0;
}

/* Samples repeat each other's stacks and labels, and it is quicker to hash bytes than to read them.
 */
static int read_once(struct reader *reader, struct memo *memos, struct wire bytes,
		     int (*read)(struct reader *, struct wire, uint32_t *, char **), uint32_t *ret,
		     char **why)
{
	size_t size = bytes.end - bytes.next;
	struct memo *memo = &memos[XXH3_64bits(bytes.next, size) % MEMO_SLOTS];

	if (!memo->bytes || memo->size != size || memcmp(memo->bytes, bytes.next, size) != 0) {
		*memo = (struct memo){.bytes = bytes.next, .size = size};
		if (read(reader, bytes, &memo->id, why) < 0)
			return -EBADMSG;
	}
	*ret = memo->id;
	return 0;
}

/* It adds nothing to the profile, but damage may be why it has no weight. */
static int check_weightless(struct reader *reader, const struct pprof_sample *sample, char **why)
{
	struct pprof_label labels[MAX_LABELS];

	if (pprof_decode_stack(sample->stack, reader->location_ids, READ_MAX_DEPTH) == -EBADMSG ||
	    pprof_decode_labels(sample->labels, labels, MAX_LABELS) == -EBADMSG)
		return refuse(why, PPROF_MALFORMED);
	return 0;
}

static int read_sample(struct reader *reader, struct wire *samples, uint32_t *ret, char **why)
{
	const struct pprof_message *message = &reader->message;
	uint64_t period = profile_info(reader->profile)->period;
	struct pprof_sample *from = &reader->sample;
	int r = pprof_next_sample(samples, message->tables.sample_types.count, from);
	const int64_t *values = from->values.items;
	struct sample sample = {};

	if (r == -EBADMSG)
		return refuse(why, PPROF_MALFORMED);
	if (from->values.count != message->tables.sample_types.count)
		return refuse(why, "it is corrupt: a sample has the wrong number of values");
	if (values[message->value_index] < 0)
		return refuse(
			why,
			"it has values below zero, as a difference of two profiles does. Give both, with --diff");
	if (__builtin_mul_overflow(values[message->value_index], message->scale, &sample.weight))
		sample.weight = UINT64_MAX;
	if (!sample.weight) {
		*ret = NO_SAMPLE;
		return check_weightless(reader, from, why);
	}

	sample.count = message->count_index >= 0 ? (uint64_t)values[message->count_index]
						 : (sample.weight + period / 2) / period ?: 1;
	r = read_once(reader, reader->labels, from->labels, read_labels, &sample.labels, why)
		    ?: read_once(reader, reader->stacks, from->stack, read_stack, &sample.stack, why)
		    ?: read_check_room(reader->profile, &sample, why);
	if (r < 0)
		return r;
	reader->frames_in_all += profile_stack(reader->profile, sample.stack).depth;
	if (reader->frames_in_all > MAX_FRAMES_IN_ALL)
		return refuse(why, "its stacks have more than %zu frames, the limit for one file",
			      MAX_FRAMES_IN_ALL);
	*ret = profile_add_sample(reader->profile, &sample);
	return 0;
}

static int read_frames(struct reader *reader, char **why)
{
	struct pprof_tables *tables = &reader->message.tables;
	struct wire locations = tables->locations.wire;

	if (!SORT_BY_ID(&tables->mappings))
		return refuse_ids(why, "mappings");
	if (!SORT_BY_ID(&tables->functions))
		return refuse_ids(why, "functions");
	reader->strings = xcalloc(tables->strings.count, sizeof(*reader->strings));
	reader->mappings = xcalloc(tables->mappings.count, sizeof(*reader->mappings));
	for (size_t i = 0; i < tables->mappings.count; i++)
		reader->mappings[i] = read_mapping(reader, &tables->mappings.items[i]);

	array_reserve(&reader->locations, tables->locations.count);
	array_reserve(&reader->frames, tables->locations.count);
	while (wire_has_more(locations)) {
		int r = pprof_next_location(&locations, READ_MAX_DEPTH, &reader->location);

		if (r < 0)
			return r == -E2BIG ? refuse_depth(why) : refuse(why, PPROF_MALFORMED);
		read_location(reader, &reader->location);
		/* Decoding has allowed for one frame. */
		if (reader->location.lines.count > 1 &&
		    read_check_room(reader->profile, &(struct sample){}, why) < 0)
			return -EBADMSG;
	}
	return SORT_BY_ID(&reader->locations) ? 0 : refuse_ids(why, "locations");
}

static int read_samples(struct reader *reader, char **why)
{
	const struct pprof_tables *tables = &reader->message.tables;
	struct wire samples = tables->samples.wire;
	int r = 0;

	reader->samples = xcalloc(tables->samples.count, sizeof(*reader->samples));
	reader->stacks = xcalloc(MEMO_SLOTS, sizeof(*reader->stacks));
	reader->labels = xcalloc(MEMO_SLOTS, sizeof(*reader->labels));
	reader->location_ids = xmalloc(READ_MAX_DEPTH * sizeof(*reader->location_ids));
	reader->stack = xmalloc(READ_MAX_DEPTH * sizeof(*reader->stack));
	for (size_t i = 0; r == 0 && i < tables->samples.count; i++)
		r = read_sample(reader, &samples, &reader->samples[i], why);
	return r;
}

int pprof_read(struct cursor bytes, const struct read_options *options, struct profile *profile,
	       char **why)
{
	cleanup(reader_clear) struct reader reader = {.profile = profile};

	if (pprof_message_open(&reader.message, bytes, profile_edit_info(profile), why) < 0)
		return -EBADMSG;
	/* Times are checked against the sum of equal samples. */
	if (options->allows_repeats && !(options->times && reader.message.tables.tracks.count))
		profile_allow_repeats(profile);
	if (read_frames(&reader, why) < 0 || read_samples(&reader, why) < 0)
		return -EBADMSG;

	if (reader.long_name)
		return refuse(why, "a name is longer than the limit of %zu bytes", READ_MAX_NAME);
	if (reader.message.broken)
		return refuse(why, "it is cut short or corrupt: it refers to parts that it lacks");
	if (options->times && reader.message.is_own)
		return pprof_times_read(&reader.message.tables, reader.samples, profile, why);
	return 0;
}
