/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a path ends in, as a finding. */
#include "runtimes/cpython/labels/parts.h"

#define DIGIT_SIZE 4
#define MAX_DIGITS 5	/* of 30 bits, which hold a trace's ID */
#define SIGN_NEGATIVE 2 /* from 3.12, in the lowest two bits of an integer's size */

/* The items of a SpanContext. */
enum span_item {
	SPAN_TRACE_ID,
	SPAN_ID,
	SPAN_IS_REMOTE,
	SPAN_FLAGS,
	SPAN_ITEMS,
};

#define TRACE_IS_SAMPLED 1

struct finding *next_finding(const struct label_reader *reader)
{
	struct findings *findings = reader->findings;

	return (void *)&findings->word[at_most(findings->size, FINDINGS_FULL) / WORD_SIZE];
}

void add_finding(const struct label_reader *reader, enum finding_kind kind)
{
	const struct label_space *space = reader->space;
	struct finding *finding = next_finding(reader);

	finding->rule = space->rule;
	finding->step = space->step;
	finding->frame = space->frames_met;
	finding->kind = kind;
	finding->size *= kind < FOUND_NOTHING;
	reader->findings->size += sizeof(*finding) + (finding->size + 7ULL) / 8 * 8;
}

static void fetch_contents(const struct label_reader *reader, __u64 size, __u64 address)
{
	struct finding *finding = next_finding(reader);

	finding->size = size = at_most(size, MAX_FINDING_BYTES);
	fetch(reader, finding + 1, size, address);
}

static __u32 start_of_until(const struct characters *text, const struct rule_step *step)
{
	__u32 start = step->after ? count_until(text, 0, step->after) : 0;

	return start < text->count ? start : 0;
}

/* What follows `until` may be a secret, and so it stays out of the finding. */
static int take_text(const struct label_reader *reader)
{
	const struct cpython_layout *layout = &reader->python->layout;
	const struct rule_step *step = step_at_hand(reader);
	struct characters *text = &reader->space->names.file;
	struct finding *finding = next_finding(reader);
	__u64 object = reader->space->object;
	struct contents contents;

	if (!str_contents(reader->target, layout,
			  fetch_object(reader, layout->str_ascii_data, object), object,
			  &contents) ||
	    !contents.width)
		return FOUND_UNREAD;
	finding->width = text->width = contents.width;
	text->count = at_most(contents.size / contents.width, MAX_LABEL_BYTES + 1);
	if (step->until) {
		fetch(reader, text->word,
		      at_most((__u64)text->count * text->width, sizeof(text->word)),
		      contents.address);
		text->count = count_until(text, start_of_until(text, step), step->until);
	}
	fetch_contents(reader, (__u64)text->count * text->width, contents.address);
	if (text->count)
		return FOUND_TEXT;
	*(__u64 *)(finding + 1) = (__u8)step->blank;
	finding->size = finding->width = 1;
	return step->blank ? FOUND_TEXT : FOUND_NOTHING;
}

static int take_number(const struct label_reader *reader, __u64 object)
{
	const struct object_layout *objects = &reader->python->objects;
	struct finding *finding = next_finding(reader);
	__s64 size = (__s64)fetch_size(reader, object);
	__u64 count = size < 0 ? -(__u64)size : (__u64)size >> (objects->int_count_shift & 63);

	finding->is_negative = objects->int_count_shift ? (size & 3) == SIGN_NEGATIVE : size < 0;
	finding->width = objects->int_digit_bits;
	if (count > MAX_DIGITS)
		return FOUND_UNREAD;
	fetch_contents(reader, count * DIGIT_SIZE, object + objects->int_digits);
	return FOUND_NUMBER;
}

int take_value(const struct label_reader *reader)
{
	const struct label_space *space = reader->space;

	if (space->kind == VALUE_STR)
		return take_text(reader);
	return space->kind == VALUE_INT ? take_number(reader, space->object) : FOUND_MOVED;
}

int take_address(const struct label_reader *reader)
{
	struct finding *finding = next_finding(reader);

	*(__u64 *)(finding + 1) = reader->space->object;
	finding->size = WORD_SIZE;
	finding->width = 8 * DIGIT_SIZE;
	finding->is_negative = false;
	return FOUND_NUMBER;
}

/* It is a part of the URL, so its characters are not read. */
int take_prefix(const struct label_reader *reader)
{
	const struct label_space *space = reader->space;

	if (space->kind != VALUE_STR)
		return FOUND_MOVED;
	if (fetch_word(reader, space->object + reader->python->layout.str_length) <= 1)
		return FOUND_NOTHING;
	return take_address(reader);
}

/* The first turn finds the two IDs, and each then takes another. */
int take_span(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	const struct object *items;
	int kind;

	if (!space->phase) {
		if (space->kind != VALUE_TUPLE || fetch_size(reader, space->object) < SPAN_ITEMS)
			return FOUND_MOVED;
		items = fetch_object(reader, SPAN_ITEMS * WORD_SIZE,
				     space->object + objects->tuple_items);
		space->owner = items->word[SPAN_ID];
		if (!(fetch_word(reader, items->word[SPAN_FLAGS] + objects->int_digits) &
		      TRACE_IS_SAMPLED))
			return FOUND_NOTHING;
		return again_with(reader, items->word[SPAN_TRACE_ID], 1 + SPAN_TRACE_ID);
	}
	kind = space->kind == VALUE_INT ? take_number(reader, space->object) : FOUND_MOVED;
	if (kind != FOUND_NUMBER || space->has_failed || space->phase == 1 + SPAN_ID)
		return kind;
	if (reader->findings->size + sizeof(struct finding) + MAX_DIGITS * DIGIT_SIZE >=
	    FINDINGS_FULL)
		return FOUND_UNREAD;
	add_finding(reader, FOUND_SPAN);
	return again_with(reader, space->owner, 1 + SPAN_ID);
}
