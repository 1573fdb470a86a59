/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* From an object to its attributes and items, as far as that needs no code of the program's. */
#include "runtimes/cpython/labels/parts.h"

/* Of a type. They are part of the stable ABI. */
#define FLAG_HEAP_TYPE (1UL << 9)
#define FLAG_INT (1UL << 24)
#define FLAG_LIST (1UL << 25)
#define FLAG_TUPLE (1UL << 26)
#define FLAG_STR (1UL << 28)
#define FLAG_DICT (1UL << 29)

/* Of a member: the two ways to hold an object. */
#define MEMBER_TYPE WORD_SIZE /* its offset */
#define MEMBER_OBJECT 6
#define MEMBER_OBJECT_OR_UNSET 16

/* What is remembered of an attribute in a type, unless it is the offset of its slot. */
#define IN_NO_CLASS 1

enum attribute_phase {
	IN_INSTANCE,
	IN_CLASS,
	AT_DESCRIPTOR,
};

APART(__u64, fetch_word, label_reader, reader, address)
{
	struct label_space *space = reader->space;
	__u64 offset = address - space->near.start;

	if (offset < space->near.size)
		space->word = space->near.word[wrapped(offset, NEAR_SIZE) / WORD_SIZE];
	else
		fetch(reader, &space->word, WORD_SIZE, address - address % WORD_SIZE);
	return space->word >> 8 * (address % WORD_SIZE);
}

__u64 type_field(const struct label_reader *reader, __u16 offset)
{
	return reader->space->type_copy[wrapped(offset, NEAR_SIZE) / WORD_SIZE];
}

static __u64 name_of_type(const struct label_reader *reader, __u64 type)
{
	return fetch_word(reader, type + reader->python->layout.type_name);
}

/*
 * By where its name is. A program that embeds Python may have a copy of the type, and a forked
 * worker lacks the page with the name itself.
 */
static __u32 kind_by_name(const struct label_reader *reader)
{
	const struct cpython *python = reader->python;
	const struct label_space *space = reader->space;
	__u64 name = type_field(reader, python->layout.type_name);

	for (__u32 kind = 0; kind < CPYTHON_TYPE_COUNT; kind++)
		if (name == name_of_type(reader, space->bias + python->types[kind]))
			return kind;
	return space->type == fetch_word(reader,
					 space->bias + python->none + python->layout.object_type)
		       ? VALUE_NONE
		       : VALUE_OTHER;
}

static __u32 kind_of_type(const struct label_reader *reader, __u64 flags)
{
	if (flags & FLAG_STR)
		return VALUE_STR;
	if (flags & FLAG_INT)
		return VALUE_INT;
	if (flags & (FLAG_TUPLE | FLAG_LIST))
		return flags & FLAG_TUPLE ? VALUE_TUPLE : VALUE_LIST;
	if (flags & FLAG_DICT)
		return VALUE_DICT;
	return flags & FLAG_HEAP_TYPE ? VALUE_OTHER : kind_by_name(reader);
}

/* As in CPython's own caches, what is remembered of a type holds for as long as its version. */
void look_at_type(const struct label_reader *reader)
{
	__u16 version = reader->python->objects.type_version;
	struct label_space *space = reader->space;

	if (space->has_type_copy)
		return;
	space->has_type_copy = true;
	fetch(reader, space->type_copy, at_most(version + WORD_SIZE, NEAR_SIZE), space->type);
	space->type_key = hash_mix(key_of(reader, space->type), (__u32)type_field(reader, version));
}

/* A static type is never freed, so its address alone tells its kind. */
void look_at_object(const struct label_reader *reader)
{
	struct label_space *space = reader->space;
	__u64 type, flags;
	__u32 known;

	come_near(reader, space->object);
	type = fetch_word(reader, space->object + reader->python->layout.object_type);
	if (type == space->type)
		return;
	space->type = type;
	space->has_type_copy = false;
	known = recall(reader, key_of(reader, type));
	space->kind = known - 1;
	if (known)
		return;
	look_at_type(reader);
	flags = type_field(reader, reader->python->objects.type_flags);
	space->kind = kind_of_type(reader, flags);
	if (!space->has_failed && !(flags & FLAG_HEAP_TYPE))
		remember(reader, key_of(reader, space->type), space->kind + 1);
}

/* The index is an array of the narrowest signed integers that can number its slots. */
static __u64 index_bytes(const struct object_layout *objects, const struct object *keys)
{
	__u64 slots = field(keys, objects->keys_slots);

	if (present(objects->keys_log2_index_bytes))
		return 1ULL << field(keys, objects->keys_log2_index_bytes) % 32;
	return slots * (slots <= 0xff ? 1 : slots <= 0xffff ? 2 : 4);
}

/* Sets up the search of the space's `keys`. Their entries end in a key and a value. */
static void open_keys(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	struct name_search *search = &space->search;
	const struct object *keys = fetch_object(reader, objects->keys_index, space->keys);
	bool is_of_text = present(objects->keys_kind) && (__u8)field(keys, objects->keys_kind);

	search->stride = is_of_text ? objects->text_entry_size : objects->entry_size;
	search->count = field(keys, objects->keys_count);
	search->first = space->keys + objects->keys_index + index_bytes(objects, keys) +
			search->stride - 2 * WORD_SIZE;
}

static __u64 value_at(const struct label_reader *reader, __u64 index)
{
	const struct label_space *space = reader->space;
	const struct name_search *search = &space->search;

	return fetch_word(reader, space->values
					  ? space->values + reader->python->objects.values_items +
						    index * WORD_SIZE
					  : search->first + index * search->stride + WORD_SIZE);
}

/*
 * The value under the search's name in the dictionary at hand, or 0. The keys that a type's
 * instances share are only ever added to, so what is known of them needs no second look.
 */
static __u64 look_up(const struct label_reader *reader, bool is_shared, __u64 hint_key)
{
	struct label_space *space = reader->space;
	__u32 known;

	space->memo_key = hash_mix(hash_mix(space->type_key, space->keys), space->step);
	known = is_shared ? recall(reader, space->memo_key) : 0;
	if (known & IS_AT)
		return value_at(reader, known & ~IS_AT);
	if (space->values && !space->keys)
		space->keys =
			fetch_word(reader, space->type + reader->python->objects.type_shared_keys);
	if (!space->keys)
		return 0;
	open_keys(reader);
	if (known && known == space->search.count) /* so many have lacked it */
		return 0;
	find_name(reader, hint_key);
	if (is_shared && !space->has_failed)
		remember(reader, space->memo_key,
			 space->search.is_found ? IS_AT | space->search.at : space->search.count);
	return space->search.is_found ? value_at(reader, space->search.at) : 0;
}

/* Sets the space's `keys`, and its `values` if those lie apart. There may be no dictionary. */
static void open_dict(const struct label_reader *reader, __u64 dict)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;

	space->keys = space->values = 0;
	if (!dict)
		return;
	fetch_object(reader, objects->dict_values + WORD_SIZE, dict);
	space->keys = field(&space->copy, objects->dict_keys);
	space->values = field(&space->copy, objects->dict_values);
}

/* From 3.11 an instance has only values for its type's keys, until its dictionary is asked for. */
static __u64 bare_values(const struct label_reader *reader, __u64 dict, __u64 flags)
{
	const struct cpython *python = reader->python;
	const struct object_layout *objects = &python->objects;
	const struct label_space *space = reader->space;
	__u64 values;

	if (dict) /* 3.12 has one word for both, and points to values from a byte before */
		return dict & 1 ? dict + 1 : 0;
	if (present(objects->values_before))
		return fetch_word(reader, space->object - objects->values_before);
	if (!(flags & objects->flag_inline_values))
		return 0;
	values = space->object + type_field(reader, python->layout.type_basic_size);
	return (__u8)fetch_word(reader, values + objects->values_valid) ? values : 0;
}

static void open_instance(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u64 flags = type_field(reader, objects->type_flags), dict = 0;
	__s64 offset = (__s64)type_field(reader, objects->type_dict_offset);

	space->keys = space->values = 0;
	if (flags & objects->flag_managed_dict) {
		dict = fetch_word(reader, space->object - objects->dict_before);
		space->values = bare_values(reader, dict, flags);
	} else if (offset > 0) {
		dict = fetch_word(reader, space->object + offset);
	}
	if (!space->values)
		open_dict(reader, dict);
}

/* What a class has under the name is the attribute itself, unless it describes a slot. */
static int take_descriptor(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	const struct object *member;
	__u32 type;
	__u64 offset;

	if (space->kind != (__u64)CPYTHON_MEMBER)
		return TURN_NEXT;
	member = fetch_object(reader, objects->member_offset + WORD_SIZE,
			      fetch_word(reader, space->object + objects->member_definition));
	type = field(member, MEMBER_TYPE);
	offset = field(member, objects->member_offset);
	if (type != MEMBER_OBJECT && type != MEMBER_OBJECT_OR_UNSET)
		return FOUND_MOVED;
	remember(reader, space->owner_key, offset);
	return move_to(reader, fetch_word(reader, space->owner + offset));
}

/* Goes on to the class, or to its base. Other parents than the first are not looked into. */
static int leave_dictionary(const struct label_reader *reader)
{
	struct label_space *space = reader->space;

	if (space->phase == IN_CLASS)
		space->base = fetch_word(reader, space->base + reader->python->objects.type_base);
	if (space->base)
		return again_with(reader, space->owner, IN_CLASS);
	if (!space->has_failed)
		remember(reader, space->owner_key, IN_NO_CLASS);
	return FOUND_MOVED;
}

int take_attribute(const struct label_reader *reader)
{
	struct label_space *space = reader->space;
	__u64 value;

	if (space->phase == AT_DESCRIPTOR)
		return take_descriptor(reader);
	if (space->phase == IN_INSTANCE) {
		__u32 known;

		look_at_type(reader);
		space->owner = space->object;
		space->owner_key = hash_mix(~space->type_key, space->step);
		known = recall(reader, space->owner_key);
		if (known > IN_NO_CLASS)
			return move_to(reader, fetch_word(reader, space->object + known));
		space->base = known == IN_NO_CLASS ? 0 : space->type;
		open_instance(reader);
	} else {
		open_dict(reader,
			  fetch_word(reader, space->base + reader->python->objects.type_dict));
	}
	value = look_up(reader, space->phase == IN_INSTANCE && space->values,
			space->phase == IN_CLASS ? key_of(reader, space->base) : space->type_key);
	if (!value)
		return leave_dictionary(reader);
	return space->phase == IN_CLASS ? again_with(reader, value, AT_DESCRIPTOR)
					: move_to(reader, value);
}

int take_key(const struct label_reader *reader)
{
	struct label_space *space = reader->space;

	if (space->kind != VALUE_DICT)
		return FOUND_MOVED;
	open_dict(reader, space->object);
	return move_to(reader, look_up(reader, false, key_of(reader, space->type)));
}

int take_index(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	const struct label_space *space = reader->space;
	__u64 index = step_at_hand(reader)->index, items = space->object + objects->tuple_items;

	if (space->kind != VALUE_TUPLE && space->kind != VALUE_LIST)
		return FOUND_MOVED;
	if (index >= fetch_size(reader, space->object))
		return FOUND_NOTHING;
	if (space->kind == VALUE_LIST)
		items = fetch_word(reader, space->object + objects->list_items);
	return move_to(reader, fetch_word(reader, items + index * WORD_SIZE));
}
