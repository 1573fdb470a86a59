#include "runtime/cpython/container.h"

#include "base/units.h"

#define MAX_LOG2_INDEX_BYTES 32

static const char *const key_names[KEY_COUNT] = {
	[KEY_THREADING] = "threading",
	[KEY_ACTIVE] = "_active",
	[KEY_NAME] = "_name",
	[KEY_OLD_NAME] = "_Thread__name",
	[KEY_ASYNCIO_TASKS] = "asyncio.tasks",
	[KEY_ALL_TASKS] = "_all_tasks",
	[KEY_SCHEDULED_TASKS] = "_scheduled_tasks",
	[KEY_DATA] = "data",
	[KEY_RUNNING_LOOP] = "__asyncio_running_event_loop__",
	[KEY_LOOP] = "_loop",
	[KEY_CORO] = "_coro",
	[KEY_FUT_WAITER] = "_fut_waiter",
	[KEY_CHILDREN] = "_children",
	[KEY_TASKS] = "_tasks",
};

/* The index is an array of the narrowest signed integers that can number its slots. */
static uint64_t index_bytes(struct remote *remote, uint64_t keys)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t slots;

	if (present(layout->keys_log2_index_bytes))
		return UINT64_C(1) << remote_byte(remote, keys + layout->keys_log2_index_bytes) %
					      MAX_LOG2_INDEX_BYTES;
	slots = remote_word(remote, keys + layout->keys_slots);
	return slots * (slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4);
}

static bool open_keys(struct remote *remote, uint64_t keys, uint64_t values, struct entries *ret)
{
	const struct object_layout *layout = &remote->layout;
	bool text = present(layout->keys_kind) && remote_byte(remote, keys + layout->keys_kind);

	*ret = (struct entries){
		.first = keys + layout->keys_index + index_bytes(remote, keys),
		.count = remote_word(remote, keys + layout->keys_count),
		.size = text ? layout->text_entry_size : layout->entry_size,
		.hashed = !text,
		.values = values ? values + layout->values_items : 0,
	};
	return ret->count <= MAX_SLOTS;
}

bool dict_open(struct remote *remote, uint64_t dict, struct entries *ret)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t keys;

	if (object_kind(remote, dict) != KIND_DICT)
		return false;
	keys = remote_word(remote, dict + layout->dict_keys);
	if (!present(layout->dict_mask))
		return open_keys(remote, keys, remote_word(remote, dict + layout->dict_values),
				 ret);

	*ret = (struct entries){keys, remote_word(remote, dict + layout->dict_mask) + 1,
				layout->entry_size, true, 0};
	return ret->count <= MAX_SLOTS;
}

struct entry dict_entry(struct remote *remote, const struct entries *entries, uint64_t index)
{
	uint64_t start = entries->first + index * entries->size, end = start + entries->size;

	return (struct entry){
		.hash = entries->hashed ? remote_word(remote, start) : 0,
		.key = remote_word(remote, end - 2 * WORD),
		.value = remote_word(remote,
				     entries->values ? entries->values + index * WORD : end - WORD),
	};
}

/* The hashes of strings are salted, so this is a search. It starts where the last one ended. */
static uint64_t find(struct remote *remote, const struct entries *entries, enum key key)
{
	uint32_t *hint = &remote->runtime->hints.index[key];

	for (uint64_t i = 0; i < entries->count && !remote_exhausted(remote); i++) {
		uint64_t index = (*hint + i) % entries->count;
		struct entry entry = dict_entry(remote, entries, index);

		if (entry.value && object_is_text(remote, entry.key, key_names[key])) {
			*hint = (uint32_t)index;
			return entry.value;
		}
	}
	return 0;
}

uint64_t dict_get(struct remote *remote, uint64_t dict, enum key key)
{
	struct entries entries;

	return dict_open(remote, dict, &entries) ? find(remote, &entries, key) : 0;
}

/* From 3.11 an instance has only values for its type's keys, until its dictionary is asked for. */
static uint64_t managed_attribute(struct remote *remote, uint64_t object, uint64_t type,
				  uint64_t flags, enum key key)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t dict = remote_word(remote, object - layout->dict_before), values = 0;
	struct entries entries;

	if (dict & 1) { /* 3.12 has one word for both, and points to values from a byte before */
		values = dict + 1;
	} else if (dict) {
		return dict_get(remote, dict, key);
	} else if (present(layout->values_before)) {
		values = remote_word(remote, object - layout->values_before);
	} else if (flags & layout->flag_inline_values) {
		values = object + remote_word(remote, type + remote->core->type_basic_size);
		if (!remote_byte(remote, values + layout->values_valid))
			return 0;
	}
	if (!values || !open_keys(remote, remote_word(remote, type + layout->type_shared_keys),
				  values, &entries))
		return 0;
	return find(remote, &entries, key);
}

uint64_t object_attribute(struct remote *remote, uint64_t object, enum key key)
{
	const struct object_layout *layout = &remote->layout;
	uint64_t type = object_type(remote, object), flags;
	int64_t offset;

	if (!type)
		return 0;
	flags = remote_word(remote, type + layout->type_flags);
	if (flags & layout->flag_managed_dict)
		return managed_attribute(remote, object, type, flags, key);
	offset = (int64_t)remote_word(remote, type + layout->type_dict_offset);
	return offset > 0 ? dict_get(remote, remote_word(remote, object + offset), key) : 0;
}

uint64_t interpreter_module(struct remote *remote, uint64_t interpreter, enum key key)
{
	return dict_get(remote,
			remote_word(remote, interpreter + remote->layout.interpreter_modules), key);
}

static bool append_slots(struct remote *remote, uint64_t first, uint64_t count, uint64_t size,
			 object_list *items)
{
	if (count > MAX_SLOTS)
		return false;
	for (uint64_t i = 0, item; i < count; i++) {
		if (!remote_read(remote, first + i * size, &item, sizeof(item)))
			return false;
		if (item)
			array_push(items, item);
	}
	return true;
}

/* The slot of an item that has left a set holds a placeholder, which is of no kind that matters. */
bool container_items(struct remote *remote, uint64_t container, object_list *items)
{
	const struct object_layout *layout = &remote->layout;

	switch (object_kind(remote, container)) {
	case KIND_LIST:
		return append_slots(remote, remote_word(remote, container + layout->list_items),
				    remote_word(remote, container + layout->list_size), WORD,
				    items);
	case KIND_SET:
		return append_slots(remote,
				    remote_word(remote, container + layout->set_table) +
					    layout->set_entry_key,
				    remote_word(remote, container + layout->set_mask) + 1,
				    layout->set_entry_size, items);
	default:
		return false;
	}
}
