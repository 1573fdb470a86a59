#include "output/formats/pprof/decode.h"

#include <string.h>

#include "output/formats/pprof/fields.h"
#include "output/read.h"

#define ENTRY_SIZE 64 /* of a sample or a location once it is read, about */

#define each_tag(tag, wire) \
	for (uint64_t tag; wire_has_more(wire) && (tag = wire_number(&(wire)), true);)

/* Two bytes of a file can ask for an entry, so its size is no bound. False past the limit. */
#define ADD(tables, list, ...)                                            \
	(((tables)->size += sizeof(*(list)->items)) <= READ_MAX_MEMORY && \
	 (array_push(list, __VA_ARGS__), true))

/* A repeated field of numbers, packed or not, as a packed list. */
WIRE_INLINE struct wire take_numbers(struct wire *wire, uint64_t tag)
{
	const uint8_t *start = wire->next;

	if ((tag & 7) == WIRE_BYTES)
		return wire_bytes(wire);
	wire_number(wire);
	return wire_is_whole(*wire) ? (struct wire){start, wire->next} : WIRE_SPOILED;
}

/* Makes `span` take in the field that begins at `start`. */
WIRE_INLINE void extend(struct wire *span, const uint8_t *start, struct wire contents)
{
	*span = (struct wire){span->next ?: start, contents.end};
}

/* A message of nothing but numbers, into an array by their fields in pprof.proto, up to `last`. */
WIRE_INLINE bool decode_flat(struct wire wire, uint64_t *fields, uint32_t last)
{
	each_tag(tag, wire) {
		if ((tag & 7) == WIRE_VARINT && (tag >> 3) - 1 < last)
			fields[tag >> 3] = wire_number(&wire);
		else
			wire = wire_skip(wire, tag, last);
	}
	return wire_is_whole(wire);
}

/* A message that comes twice is merged. */
static bool decode_value_type(struct wire wire, struct pprof_value_type *type)
{
	uint64_t f[] = {0, type->type, type->unit};
	bool is_whole = decode_flat(wire, f, 2);

	*type = (struct pprof_value_type){.type = f[1], .unit = f[2]};
	return is_whole;
}

static bool add_sample_type(struct pprof_tables *tables, struct wire wire)
{
	struct pprof_value_type type = {};

	return decode_value_type(wire, &type) && ADD(tables, &tables->sample_types, type);
}

static bool add_mapping(struct pprof_tables *tables, struct wire wire)
{
	uint64_t f[7] = {};

	return decode_flat(wire, f, 6) && ADD(tables, &tables->mappings,
					      (struct pprof_mapping){.id = f[1],
								     .start = f[2],
								     .offset = f[4],
								     .file = f[5],
								     .build_id = f[6]});
}

static bool add_function(struct pprof_tables *tables, struct wire wire)
{
	uint64_t f[6] = {};

	return decode_flat(wire, f, 5) &&
	       ADD(tables, &tables->functions,
		   (struct pprof_function){
			   .id = f[1], .name = f[2], .file = f[4], .start_line = f[5]});
}

static bool add_comments(struct pprof_tables *tables, struct wire numbers)
{
	while (wire_has_more(numbers))
		if (!ADD(tables, &tables->comments, (int64_t)wire_number(&numbers)))
			return false;
	return wire_is_whole(numbers);
}

WIRE_INLINE bool add_entry(struct pprof_tables *tables, struct pprof_entries *entries,
			   const uint8_t *start, struct wire contents)
{
	extend(&entries->wire, start, contents);
	entries->count++;
	return (tables->size += ENTRY_SIZE) <= READ_MAX_MEMORY;
}

static bool add_string(struct pprof_tables *tables, struct wire wire)
{
	size_t start = tables->text.count, size = wire.end - wire.next;
	char *text = array_reserve(&tables->text, size + 1) + start;

	*(char *)mempcpy(text, wire.next, size) = '\0';
	tables->text.count += size + 1;
	tables->size += size + 1;
	return ADD(tables, &tables->strings, start);
}

WIRE_INLINE bool add_field(struct pprof_tables *tables, struct wire *wire)
{
	const uint8_t *start = wire->next;
	uint64_t tag = wire_number(wire);

	switch (tag) {
	case BYTES_FIELD(PROFILE_SAMPLE_TYPE):
		return add_sample_type(tables, wire_bytes(wire));
	case BYTES_FIELD(PROFILE_SAMPLE):
		return add_entry(tables, &tables->samples, start, wire_bytes(wire));
	case BYTES_FIELD(PROFILE_MAPPING):
		return add_mapping(tables, wire_bytes(wire));
	case BYTES_FIELD(PROFILE_LOCATION):
		return add_entry(tables, &tables->locations, start, wire_bytes(wire));
	case BYTES_FIELD(PROFILE_FUNCTION):
		return add_function(tables, wire_bytes(wire));
	case BYTES_FIELD(PROFILE_STRING):
		return add_string(tables, wire_bytes(wire));
	case NUMBER_FIELD(PROFILE_START):
		tables->start_ns = (int64_t)wire_number(wire);
		return true;
	case NUMBER_FIELD(PROFILE_DURATION):
		tables->duration_ns = (int64_t)wire_number(wire);
		return true;
	case BYTES_FIELD(PROFILE_PERIOD_TYPE):
		tables->has_period_type = true;
		return decode_value_type(wire_bytes(wire), &tables->period_type);
	case NUMBER_FIELD(PROFILE_PERIOD):
		tables->period = (int64_t)wire_number(wire);
		return true;
	case NUMBER_FIELD(PROFILE_COMMENT):
	case BYTES_FIELD(PROFILE_COMMENT):
		return add_comments(tables, take_numbers(wire, tag));
	case NUMBER_FIELD(PROFILE_DEFAULT_SAMPLE_TYPE):
		tables->default_sample_type = (int64_t)wire_number(wire);
		return true;
	case BYTES_FIELD(PROFILE_TRACK):
		return ADD(tables, &tables->tracks, wire_bytes(wire));
	case NUMBER_FIELD(PROFILE_DROP_FRAMES):
	case NUMBER_FIELD(PROFILE_KEEP_FRAMES):
		wire_number(wire);
		return true;
	default:
		*wire = wire_skip(*wire, tag, PROFILE_DEFAULT_SAMPLE_TYPE);
		return true;
	}
}

int pprof_decode(struct cursor bytes, struct pprof_tables *tables)
{
	struct wire wire = {bytes.next, bytes.next + bytes.left};

	while (wire_has_more(wire))
		if (!add_field(tables, &wire))
			return tables->size > READ_MAX_MEMORY ? -EFBIG : -EBADMSG;
	return wire_is_whole(wire) ? 0 : -EBADMSG;
}

void pprof_tables_clear(struct pprof_tables *tables)
{
	array_free(&tables->sample_types);
	array_free(&tables->mappings);
	array_free(&tables->functions);
	array_free(&tables->tracks);
	array_free(&tables->comments);
	array_free(&tables->strings);
	array_free(&tables->text);
}

WIRE_INLINE struct wire next_entry(struct wire *entries, uint64_t wanted)
{
	each_tag(tag, *entries) {
		if (tag == wanted)
			return wire_bytes(entries);
		*entries = wire_skip(*entries, tag, 0);
	}
	return WIRE_SPOILED;
}

int pprof_next_location(struct wire *locations, size_t most, struct pprof_location *ret)
{
	struct wire wire = next_entry(locations, BYTES_FIELD(PROFILE_LOCATION));

	ret->id = ret->mapping_id = ret->address = ret->lines.count = 0;
	each_tag(tag, wire) {
		uint64_t f[3] = {};

		if (tag == NUMBER_FIELD(LOCATION_ID))
			ret->id = wire_number(&wire);
		else if (tag == NUMBER_FIELD(LOCATION_MAPPING_ID))
			ret->mapping_id = wire_number(&wire);
		else if (tag == NUMBER_FIELD(LOCATION_ADDRESS))
			ret->address = wire_number(&wire);
		else if (tag != BYTES_FIELD(LOCATION_LINE))
			wire = wire_skip(wire, tag, LOCATION_LINE);
		else if (!decode_flat(wire_bytes(&wire), f, 2))
			return -EBADMSG;
		else if (ret->lines.count == most)
			return -E2BIG;
		else
			array_push(&ret->lines,
				   (struct pprof_line){.function_id = f[1], .line = f[2]});
	}
	return wire_is_whole(wire) ? 0 : -EBADMSG;
}

int pprof_next_sample(struct wire *samples, size_t most, struct pprof_sample *ret)
{
	struct wire wire = next_entry(samples, BYTES_FIELD(PROFILE_SAMPLE)), stack = {},
		    labels = {};

	ret->values.count = 0;
	while (wire_has_more(wire)) {
		const uint8_t *start = wire.next;
		uint64_t tag = wire_number(&wire);

		if (tag == BYTES_FIELD(SAMPLE_LABEL)) {
			extend(&labels, start, wire_bytes(&wire));
		} else if (tag == BYTES_FIELD(SAMPLE_LOCATION_ID) ||
			   tag == NUMBER_FIELD(SAMPLE_LOCATION_ID)) {
			extend(&stack, start, take_numbers(&wire, tag));
		} else if (tag == BYTES_FIELD(SAMPLE_VALUE) || tag == NUMBER_FIELD(SAMPLE_VALUE)) {
			struct wire values = take_numbers(&wire, tag);

			while (wire_has_more(values) && ret->values.count <= most)
				array_push(&ret->values, (int64_t)wire_number(&values));
			if (!wire_is_whole(values))
				return -EBADMSG;
		} else {
			wire = wire_skip(wire, tag, SAMPLE_LABEL);
		}
	}
	ret->stack = stack;
	ret->labels = labels;
	return !wire_is_whole(wire) ? -EBADMSG : ret->values.count > most ? -E2BIG : 0;
}

int pprof_decode_stack(struct wire stack, uint64_t *ids, size_t most)
{
	size_t count = 0;

	each_tag(tag, stack) {
		struct wire numbers;

		if (tag >> 3 != SAMPLE_LOCATION_ID) {
			stack = wire_skip(stack, tag, 0);
			continue;
		}
		for (numbers = take_numbers(&stack, tag); wire_has_more(numbers);) {
			if (count == most)
				return -E2BIG;
			ids[count++] = wire_number(&numbers);
		}
		if (!wire_is_whole(numbers))
			return -EBADMSG;
	}
	return (int)count;
}

int pprof_decode_labels(struct wire labels, struct pprof_label *items, size_t most)
{
	size_t count = 0;

	each_tag(tag, labels) {
		uint64_t f[5] = {};

		if (tag != BYTES_FIELD(SAMPLE_LABEL)) {
			labels = wire_skip(labels, tag, 0);
			continue;
		}
		if (!decode_flat(wire_bytes(&labels), f, 4))
			return -EBADMSG;
		if (count == most)
			return -E2BIG;
		items[count++] = (struct pprof_label){
			.key = f[1], .text = f[2], .number = (int64_t)f[3], .unit = f[4]};
	}
	return (int)count;
}
