/*
 * pprof, the stored format.
 *
 * A Profile's fields may come in any order. So each sample, location and so on is packed at once,
 * and no second copy of the profile is built.
 */
#include <inttypes.h>
#include <string.h>

#include "base/interner.h"
#include "base/message.h"
#include "base/text.h"
#include "output/display.h"
#include "output/format.h"
#include "output/formats/pprof/fields.h"
#include "output/formats/pprof/times.h"
#include "output/formats/pprof/wire.h"
#include "output/gzip.h"

struct encoder {
	const struct profile *profile;
	struct interner strings, functions;
	ARRAY(int64_t) comments;
	struct message bytes;

	uint32_t *string_indexes;   /* by the profile's number; 0 until it is known */
	struct message *label_sets; /* likewise, as fields of a Sample */
	struct message sample, list;
};

static void encoder_clear(struct encoder *encoder)
{
	interner_clear(&encoder->strings);
	interner_clear(&encoder->functions);
	array_free(&encoder->comments);
	array_free(&encoder->bytes);
	free(encoder->string_indexes);
	for (labels_id id = 0; id < profile_labels_count(encoder->profile); id++)
		array_free(&encoder->label_sets[id]);
	free(encoder->label_sets);
	array_free(&encoder->sample);
	array_free(&encoder->list);
}

/* Returns where the field's contents go. */
static uint8_t *add_field(struct message *to, unsigned number, size_t size)
{
	message_add_uleb128(to, BYTES_FIELD(number));
	message_add_uleb128(to, size);
	return message_extend(to, size);
}

static void add_message(struct message *to, unsigned number, const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	protobuf_c_message_pack(message, add_field(to, number, size));
}

static void add_bytes(struct message *to, unsigned number, struct cursor bytes)
{
	memcpy(add_field(to, number, bytes.left), bytes.next, bytes.left);
}

static int64_t text_index(struct encoder *encoder, const char *text)
{
	return interner_add(&encoder->strings, text, strlen(text));
}

static int64_t string_index(struct encoder *encoder, string_id id)
{
	uint32_t *index = &encoder->string_indexes[id];

	if (id && !*index)
		*index = text_index(encoder, profile_string(encoder->profile, id));
	return *index;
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
	add_message(&encoder->bytes, PROFILE_MAPPING, &message.base);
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
	autofree char *stand_in = frame->name ? NULL : display_name(encoder->profile, id);
	int64_t name =
		stand_in ? text_index(encoder, stand_in) : string_index(encoder, frame->name);
	int64_t key[] = {name, frame->file, frame->start_line, frame->mapping};
	uint32_t known = interner_count(&encoder->functions);
	Pprof__Function message = PPROF__FUNCTION__INIT;

	message.id = interner_add(&encoder->functions, key, sizeof(key)) + 1;
	message.name = name;
	message.file = string_index(encoder, frame->file);
	message.start_line = frame->start_line;
	if (message.id > known)
		add_message(&encoder->bytes, PROFILE_FUNCTION, &message.base);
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
	add_message(&encoder->bytes, PROFILE_LOCATION, &message.base);
}

static const struct message *label_fields(struct encoder *encoder, labels_id id)
{
	struct labels labels = profile_labels(encoder->profile, id);
	struct message *fields = &encoder->label_sets[id];

	if (fields->count)
		return fields;
	array_each(label, &labels) {
		Pprof__Label message = PPROF__LABEL__INIT;

		message.key = string_index(encoder, label->key);
		*(label->is_number ? &message.unit : &message.text) =
			string_index(encoder, label->text);
		message.number = label->number;
		add_message(fields, SAMPLE_LABEL, &message.base);
	}
	return fields;
}

/* Samples are most of a profile, and protobuf-c takes several times as long over them. */
static void pack_sample(struct encoder *encoder, const struct sample *sample)
{
	const struct message *labels = label_fields(encoder, sample->labels);
	struct stack stack = profile_stack(encoder->profile, sample->stack);
	struct message *fields = &encoder->sample, *list = &encoder->list;

	fields->count = list->count = 0;
	for (size_t i = stack.depth; i > 0; i--)
		message_add_uleb128(list, stack.frames[i - 1] + 1);
	if (stack.depth)
		add_bytes(fields, SAMPLE_LOCATION_ID, message_cursor(list));

	list->count = 0;
	message_add_uleb128(list, sample->count);
	message_add_uleb128(list, sample->weight);
	add_bytes(fields, SAMPLE_VALUE, message_cursor(list));

	message_add_bytes(fields, labels->items, labels->count);
	add_bytes(&encoder->bytes, PROFILE_SAMPLE, message_cursor(fields));
}

static void pack_track(void *context, ProtobufCBinaryData track)
{
	struct encoder *encoder = context;

	add_bytes(&encoder->bytes, PROFILE_TRACK, cursor_of(track.data, track.len));
}

static void pack_strings(struct encoder *encoder)
{
	for (uint32_t i = 0; i < interner_count(&encoder->strings); i++) {
		size_t size;
		const char *text = interner_get(&encoder->strings, i, &size);

		add_bytes(&encoder->bytes, PROFILE_STRING, cursor_of(text, size));
	}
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
	pprof__profile__pack(&message, message_extend(&encoder->bytes,
						      pprof__profile__get_packed_size(&message)));
}

/* Groups don't apply: the labels are all there, for the reader to group by. */
static int pprof_write(const struct profile *profile,
		       const struct format_options *options __attribute__((unused)), FILE *out)
{
	cleanup(encoder_clear) struct encoder encoder = {
		.profile = profile,
		.string_indexes = xcalloc(profile_string_count(profile), sizeof(uint32_t)),
		.label_sets = xcalloc(profile_labels_count(profile), sizeof(struct message)),
	};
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
	pack_strings(&encoder);

	gzip_write(encoder.bytes.items, encoder.bytes.count, out);
	return format_finish(out);
}

const struct format pprof_format = {
	.name = "pprof",
	.endings = ENDINGS(".pb.gz", ".pprof"),
	.write = pprof_write,
	.read = pprof_read,
};
