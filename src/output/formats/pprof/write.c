/*
 * pprof, the stored format.
 *
 * Protobuf messages that follow each other read as one. So each sample, location and so on is
 * packed at once, as a Profile that holds nothing else, and no second copy of the profile is built.
 */
#include <inttypes.h>
#include <string.h>

#include "base/interner.h"
#include "base/text.h"
#include "output/display.h"
#include "output/format.h"
#include "output/formats/pprof/times.h"
#include "output/gzip.h"

struct encoder {
	const struct profile *profile;
	struct interner strings, functions;
	ARRAY(int64_t) comments;
	ARRAY(uint64_t) location_ids; /* of the sample at hand */
	byte_list bytes;
};

static void encoder_clear(struct encoder *encoder)
{
	interner_clear(&encoder->strings);
	interner_clear(&encoder->functions);
	array_free(&encoder->comments);
	array_free(&encoder->location_ids);
	array_free(&encoder->bytes);
}

static void pack(struct encoder *encoder, const Pprof__Profile *part)
{
	array_reserve(&encoder->bytes, pprof__profile__get_packed_size(part));
	encoder->bytes.count +=
		pprof__profile__pack(part, encoder->bytes.items + encoder->bytes.count);
}

/* Packs one element of a repeated field of Profile. */
#define PACK_ONE(encoder, field, element)                    \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		__typeof__(*part_.field) element_ = element; \
		part_.n_##field = 1;                         \
		part_.field = &element_;                     \
		pack(encoder, &part_);                       \
	} while (0)

static int64_t text_index(struct encoder *encoder, const char *text)
{
	return interner_add(&encoder->strings, text, strlen(text));
}

static int64_t string_index(struct encoder *encoder, string_id id)
{
	return text_index(encoder, profile_string(encoder->profile, id));
}

/* Takes over the text. */
static void comment(struct encoder *encoder, char *text)
{
	autofree char *printable = text_printable(text, strlen(text));

	array_push(&encoder->comments, text_index(encoder, printable));
	free(text);
}

static void comment_on_profile(struct encoder *encoder)
{
	const struct profile_info *info = profile_info(encoder->profile);

	comment(encoder, xasprintf("brood.format=%d", PPROF_FORMAT_VERSION));
	comment(encoder, xasprintf("brood.host=%s", info->host));
	comment(encoder, xasprintf("brood.accounted_ns=%" PRIu64, info->accounted_ns));
	if (info->accounted_bytes)
		comment(encoder,
			xasprintf("brood.accounted_bytes=%" PRIu64, info->accounted_bytes));
	if (info->whole)
		comment(encoder, xasprintf("brood.whole=%" PRIu64, info->whole));
	for (size_t i = 0; i < LOSS_SLOTS; i++) {
		const char *name;
		uint64_t count = loss_at(info, i, &name);

		if (count)
			comment(encoder, xasprintf("brood.lost.%s=%" PRIu64, name, count));
	}
}

static void pack_mapping(struct encoder *encoder, mapping_id id)
{
	static const char *const files[FRAME_KIND_COUNT] = {
		[FRAME_PYTHON] = PPROF_PYTHON,
		[FRAME_KERNEL] = PPROF_KERNEL,
		[FRAME_MARKER] = PPROF_MARKERS,
	};
	const struct mapping *mapping = profile_mapping(encoder->profile, id);
	const char *path = profile_string(encoder->profile, mapping->path);
	Pprof__Mapping message = PPROF__MAPPING__INIT;

	message.id = id + 1;
	message.limit = UINT64_MAX; /* addresses are the file's own, as if it were loaded at 0 */
	message.file = text_index(encoder, files[mapping->kind] ?: path);
	message.build_id = string_index(encoder, mapping->build_id);
	/* Or else pprof would look for the file on the reader's machine, to name frames anew. */
	message.has_functions = message.has_files = true;
	message.has_lines = message.has_inline_frames = true;
	PACK_ONE(encoder, mappings, &message);
}

/* A file that holds an interpreter and its host has a mapping for each. */
static void pack_mappings(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	autofree bool *has_interpreter = xcalloc(profile_string_count(profile), sizeof(bool));

	for (mapping_id id = 0; id < profile_mapping_count(profile); id++) {
		const struct mapping *mapping = profile_mapping(profile, id);

		pack_mapping(encoder, id);
		if (mapping->kind != FRAME_INTERPRETER)
			continue;
		has_interpreter[mapping->path] = true;
		comment(encoder,
			xasprintf("brood.interpreter=%s", profile_string(profile, mapping->path)));
	}
	for (mapping_id id = 0; id < profile_mapping_count(profile); id++) {
		const struct mapping *mapping = profile_mapping(profile, id);

		if (mapping->kind == FRAME_NATIVE && has_interpreter[mapping->path])
			comment(encoder, xasprintf("brood.embedder=%u", id + 1));
	}
}

/* Returns the id of the frame's function, which is packed when it is first seen. */
static uint64_t pack_function(struct encoder *encoder, frame_id id)
{
	const struct frame *frame = profile_frame(encoder->profile, id);
	autofree char *name = display_name(encoder->profile, id);
	int64_t key[] = {text_index(encoder, name), frame->file, frame->start_line, frame->mapping};
	uint32_t known = interner_count(&encoder->functions);
	Pprof__Function message = PPROF__FUNCTION__INIT;

	message.id = interner_add(&encoder->functions, key, sizeof(key)) + 1;
	message.name = key[0];
	message.file = string_index(encoder, frame->file);
	message.start_line = frame->start_line;
	if (message.id > known)
		PACK_ONE(encoder, functions, &message);
	return message.id;
}

static void pack_location(struct encoder *encoder, frame_id id)
{
	const struct frame *frame = profile_frame(encoder->profile, id);
	Pprof__Location message = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *lines[] = {&line};

	line.function_id = pack_function(encoder, id);
	line.line = frame->line;
	message.id = id + 1;
	message.mapping_id = frame->mapping + 1;
	message.address = frame->address;
	message.n_lines = ARRAY_SIZE(lines);
	message.lines = lines;
	PACK_ONE(encoder, locations, &message);
}

static Pprof__Label label_message(struct encoder *encoder, struct label_pair label)
{
	Pprof__Label message = PPROF__LABEL__INIT;

	message.key = string_index(encoder, label.key);
	*(label.is_number ? &message.unit : &message.text) = string_index(encoder, label.text);
	message.number = label.number;
	return message;
}

static void pack_sample(struct encoder *encoder, const struct sample *sample)
{
	struct labels labels = profile_labels(encoder->profile, sample->labels);
	struct stack stack = profile_stack(encoder->profile, sample->stack);
	int64_t values[] = {(int64_t)sample->count, (int64_t)sample->weight};
	Pprof__Sample message = PPROF__SAMPLE__INIT;
	Pprof__Label items[MAX_LABELS], *pointers[MAX_LABELS];

	encoder->location_ids.count = 0;
	for (size_t i = stack.depth; i > 0; i--)
		array_push(&encoder->location_ids, stack.frames[i - 1] + 1);

	for (size_t i = 0; i < labels.count; i++) {
		items[i] = label_message(encoder, labels.items[i]);
		pointers[i] = &items[i];
	}

	message.n_location_ids = stack.depth;
	message.location_ids = encoder->location_ids.items;
	message.n_values = ARRAY_SIZE(values);
	message.values = values;
	message.n_labels = labels.count;
	message.labels = pointers;
	PACK_ONE(encoder, samples, &message);
}

static void pack_track(void *encoder, ProtobufCBinaryData track)
{
	PACK_ONE(encoder, tracks, track);
}

static void pack_info(struct encoder *encoder)
{
	const struct profile_info *info = profile_info(encoder->profile);
	Pprof__ValueType count = PPROF__VALUE_TYPE__INIT, value = PPROF__VALUE_TYPE__INIT;
	Pprof__ValueType tick = PPROF__VALUE_TYPE__INIT;
	Pprof__ValueType *types[] = {&count, &value};
	Pprof__Profile message = PPROF__PROFILE__INIT;

	count.type = text_index(encoder, "samples");
	count.unit = text_index(encoder, "count");
	value.type = text_index(encoder, info->measure.type);
	value.unit = text_index(encoder, info->measure.unit);
	tick.type = text_index(encoder, measure_period_type(&info->measure));
	tick.unit = value.unit;
	message.n_sample_types = ARRAY_SIZE(types);
	message.sample_types = types;
	message.default_sample_type = value.type;
	message.period_type = &tick;
	message.period = (int64_t)info->period;
	message.start_ns = (int64_t)info->start_ns;
	message.duration_ns = (int64_t)info->duration_ns;
	message.n_comments = encoder->comments.count;
	message.comments = encoder->comments.items;
	pack(encoder, &message);
}

/* Groups don't apply: the labels are all there, for the reader to group by. */
static int pprof_write(const struct profile *profile,
		       const struct format_options *options __attribute__((unused)), FILE *out)
{
	cleanup(encoder_clear) struct encoder encoder = {.profile = profile};
	int r;

	text_index(&encoder, "");
	comment_on_profile(&encoder);
	pack_mappings(&encoder);
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		pack_location(&encoder, id);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		pack_sample(&encoder, profile_sample(profile, i));
	r = pprof_times_write(profile, pack_track, &encoder);
	if (r < 0)
		return r;
	pack_info(&encoder);
	for (uint32_t i = 0; i < interner_count(&encoder.strings); i++)
		PACK_ONE(&encoder, strings, (char *)interner_get(&encoder.strings, i, NULL));

	gzip_write(encoder.bytes.items, encoder.bytes.count, out);
	return format_finish(out);
}

const struct format pprof_format = {
	.name = "pprof",
	.endings = ENDINGS(".pb.gz", ".pprof"),
	.write = pprof_write,
	.read = pprof_read,
};
