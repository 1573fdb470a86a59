#include "runtime/cpython/dict.h"

#include "base/units.h"

#define MAX_LOG2_INDEX_BYTES 32

/* The index is an array of the narrowest signed integers that can number its slots. */
static uint64_t index_bytes(struct target *target, uint64_t keys)
{
	const struct object_layout *objects = target->objects;
	uint64_t slots;

	if (present(objects->keys_log2_index_bytes))
		return UINT64_C(1) << read_byte(target, keys + objects->keys_log2_index_bytes) %
					      MAX_LOG2_INDEX_BYTES;
	slots = read_word(target, keys + objects->keys_slots);
	return slots * (slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4);
}

static struct dict_entries open_keys(struct target *target, uint64_t keys, uint64_t values)
{
	const struct object_layout *objects = target->objects;
	bool text = present(objects->keys_kind) && read_byte(target, keys + objects->keys_kind);

	return (struct dict_entries){
		.first = keys + objects->keys_index + index_bytes(target, keys),
		.count = read_word(target, keys + objects->keys_count),
		.size = text ? objects->text_entry_size : objects->entry_size,
		.hashed = !text,
		.values = values ? values + objects->values_items : 0,
	};
}

struct dict_entries dict_entries(struct target *target, uint64_t dict)
{
	const struct object_layout *objects = target->objects;
	uint64_t keys;

	if (object_kind(target, dict) != KIND_DICT)
		return (struct dict_entries){};
	keys = read_word(target, dict + objects->dict_keys);
	if (!present(objects->dict_mask))
		return open_keys(target, keys, read_word(target, dict + objects->dict_values));
	return (struct dict_entries){keys, read_word(target, dict + objects->dict_mask) + 1,
				     objects->entry_size, true, 0};
}

bool dict_open(struct target *target, uint64_t dict, struct dict_entries *ret)
{
	*ret = dict_entries(target, dict);
	return ret->size && ret->count <= MAX_SLOTS;
}

struct dict_entry dict_entry(struct target *target, const struct dict_entries *entries,
			     uint64_t index)
{
	uint64_t start = entries->first + index * entries->size, end = start + entries->size;

	return (struct dict_entry){
		.hash = entries->hashed ? read_word(target, start) : 0,
		.key = read_word(target, end - 2 * WORD),
		.value = read_word(target,
				   entries->values ? entries->values + index * WORD : end - WORD),
	};
}

static uint32_t *hint_of(struct key_hints *hints, const char *key)
{
	size_t i = 0;

	while (hints->keys[i] && hints->keys[i] != key && i < MAX_KEY_HINTS - 1)
		i++;
	hints->keys[i] = key;
	return &hints->indices[i];
}

/* The hashes of strings are salted, so this is a search. It starts where the last one ended. */
static uint64_t find(struct target *target, const struct dict_entries *entries, const char *key)
{
	uint32_t *hint = hint_of(&target->process->hints, key);

	for (uint64_t i = 0; i < entries->count && !out_of_budget(target); i++) {
		uint64_t index = (*hint + i) % entries->count;
		struct dict_entry entry = dict_entry(target, entries, index);

		if (entry.value && object_is_text(target, entry.key, key)) {
			*hint = (uint32_t)index;
			return entry.value;
		}
	}
	return 0;
}

uint64_t dict_get(struct target *target, uint64_t dict, const char *key)
{
	struct dict_entries entries;

	return dict_open(target, dict, &entries) ? find(target, &entries, key) : 0;
}

static struct attributes in_dict(struct target *target, uint64_t dict)
{
	return (struct attributes){dict_entries(target, dict), dict};
}

/* From 3.11 an instance has only values for its type's keys, until its dictionary is asked for. */
static struct attributes managed_attributes(struct target *target, uint64_t object, uint64_t type,
					    uint64_t flags)
{
	const struct object_layout *objects = target->objects;
	uint64_t dict = read_word(target, object - objects->dict_before), values = 0;

	if (dict & 1) { /* 3.12 has one word for both, and points to values from a byte before */
		values = dict + 1;
	} else if (dict) {
		return in_dict(target, dict);
	} else if (present(objects->values_before)) {
		values = read_word(target, object - objects->values_before);
	} else if (flags & objects->flag_inline_values) {
		values = object + read_word(target, type + target->layout->type_basic_size);
		if (!read_byte(target, values + objects->values_valid))
			values = 0;
	}
	if (!values)
		return (struct attributes){};
	return (struct attributes){
		.entries = open_keys(target, read_word(target, type + objects->type_shared_keys),
				     values)};
}

struct attributes object_attributes(struct target *target, uint64_t object)
{
	const struct object_layout *objects = target->objects;
	uint64_t type = object_type(target, object), flags;
	int64_t offset;

	if (!type)
		return (struct attributes){};
	flags = type_flags(target, type);
	if (flags & objects->flag_managed_dict)
		return managed_attributes(target, object, type, flags);
	offset = (int64_t)read_word(target, type + objects->type_dict_offset);
	return offset > 0 ? in_dict(target, read_word(target, object + offset))
			  : (struct attributes){};
}

uint64_t object_attribute(struct target *target, uint64_t object, const char *key)
{
	struct dict_entries entries = object_attributes(target, object).entries;

	return entries.size && entries.count <= MAX_SLOTS ? find(target, &entries, key) : 0;
}

uint64_t interpreter_module(struct target *target, uint64_t interpreter, const char *key)
{
	return dict_get(target,
			read_word(target, interpreter + target->objects->interpreter_modules), key);
}
