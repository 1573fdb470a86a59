/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Telling strings by their text: the keys of a dictionary, and the names of code. */
#include "runtimes/cpython/labels/parts.h"

#define MAX_NAMES 1024	   /* in one dictionary, or one function */
#define COMPACT_ASCII 0x19 /* in a string's state: a byte for each character, right behind it */

static bool may_have_name(const struct label_reader *reader)
{
	const struct cpython_layout *layout = &reader->python->layout;
	const struct rule_name *name = &reader->space->search.name;
	const struct object *head = &reader->space->head;
	__u64 length = field(head, layout->str_length);

	return (name->is_prefix ? length >= name->length : length == name->length) &&
	       (field(head, layout->str_state) >> (layout->str_kind_shift & 31) & 31) ==
		       COMPACT_ASCII;
}

bool has_name(const struct label_reader *reader, __u64 object)
{
	struct label_space *space = reader->space;

	space->search.text = object + reader->python->layout.str_ascii_data;
	fetch(reader, &space->head, at_most(space->search.text - object, CPYTHON_OBJECT_MAX),
	      object);
	if (!may_have_name(reader))
		return false;
	fetch(reader, &space->head, at_most(space->search.name.length, MAX_RULE_NAME),
	      space->search.text);
	return starts_with_name(&space->head, &space->search.name);
}

STEP(compare_name, label_reader, reader, index)
{
	struct name_search *search = &reader->space->search;
	__u64 name;

	if (out_of_budget(reader->target))
		return LOOP_BREAK;
	search->at = (search->start + index) % search->count;
	name = fetch_word(reader, search->first + search->at * search->stride);
	search->is_found = name && has_name(reader, name);
	return search->is_found ? LOOP_BREAK : LOOP_CONTINUE;
}

/* The hashes of strings are salted, so a dictionary's index is of no use. */
APART(bool, find_name, label_reader, reader, key)
{
	struct label_space *space = reader->space;
	struct name_search *search = &space->search;

	key = hash_mix(key, space->step);
	search->start = recall(reader, key);
	search->is_found = false;
	repeat_step(at_most(search->count, MAX_NAMES), compare_name, reader);
	if (!search->is_found)
		space->has_failed |= search->count > MAX_NAMES || out_of_budget(reader->target);
	else if (search->at != search->start)
		remember(reader, key, search->at);
	return search->is_found;
}

/* As much of a string's end as holds any name, and the character before that. */
static bool read_tail(const struct target *target, const struct cpython_layout *layout,
		      __u64 string, struct object *head, struct characters *tail)
{
	struct contents contents;
	__u64 size;

	if (!read_object(target, head, str_head_size(layout), string) ||
	    !str_contents(target, layout, head, string, &contents) || !contents.width)
		return false;
	size = at_most(contents.size, (MAX_RULE_NAME + 1ULL) * contents.width);
	tail->width = contents.width;
	tail->count = size / contents.width;
	return read_memory(target, tail->word, at_most(size, sizeof(tail->word)),
			   contents.address + contents.size - size);
}

bool find_site(const struct target *target, const struct cpython_layout *layout,
	       const struct label_rules *rules, const struct object *code, struct object *head,
	       struct code_names *names, __u8 *ret)
{
	if (!read_tail(target, layout, field(code, layout->code_name), head, &names->function) ||
	    !read_tail(target, layout, field(code, layout->code_file), head, &names->file))
		return false;
	names->is_qualified = present(layout->code_bytecode); /* which came in the same release */
	*ret = match_site(rules, names);
	return true;
}

int site_at(const struct label_reader *reader, __u64 code)
{
	const struct cpython_layout *layout = &reader->python->layout;
	struct label_space *space = reader->space;
	__u64 key = ~key_of(reader, code);
	__u32 known = recall(reader, key);

	if (known)
		return (int)known - 1;
	if (!read_object(reader->target, &space->copy, layout->code_size, code) ||
	    !find_site(reader->target, layout, &tables_of(reader)->rules, &space->copy,
		       &space->head, &space->names, &space->site))
		return -1;
	remember(reader, key, space->site + 1);
	return space->site;
}
