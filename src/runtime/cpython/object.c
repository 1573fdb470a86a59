#include "runtime/cpython/object.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "runtime/code.h"

#define MAX_METACLASSES 8
#define MAX_TYPE_NAME 32
#define MAX_KEY_LENGTH 64
#define DEQUE_BLOCK_ITEMS 64
#define MAX_STRING_BYTES (UINT64_C(1) << 40)

/* By name, since most of these types have no symbol, and a program may hold copies of the rest. */
static const struct {
	const char *name;
	enum object_kind kind;
} kinds[] = {
	{"object", KIND_OTHER},
	{"NoneType", KIND_NONE},
	{"str", KIND_STR},
	{"bytes", KIND_BYTES},
	{"int", KIND_INT},
	{"long", KIND_INT},
	{"list", KIND_LIST},
	{"tuple", KIND_TUPLE},
	{"collections.deque", KIND_DEQUE},
	{"set", KIND_SET},
	{"frozenset", KIND_SET},
	{"dict", KIND_DICT},
	{"weakref", KIND_WEAKREF},
	{"weakref.ReferenceType", KIND_WEAKREF},
	{"weakproxy", KIND_WEAKREF},
	{"weakref.ProxyType", KIND_WEAKREF},
	{"weakcallableproxy", KIND_WEAKREF},
	{"weakref.CallableProxyType", KIND_WEAKREF},
	{"module", KIND_MODULE},
	{"type", KIND_TYPE},
	{"function", KIND_FUNCTION},
	{"code", KIND_CODE},
	{"frame", KIND_FRAME},
	{"cell", KIND_CELL},
	{"coroutine", KIND_COROUTINE},
	{"generator", KIND_GENERATOR},
	{"async_generator", KIND_ASYNC_GENERATOR},
	{"async_generator_asend", KIND_AWAITABLE},
	{"async_generator_athrow", KIND_AWAITABLE},
	{"anext_awaitable", KIND_AWAITABLE},
	{"coroutine_wrapper", KIND_AWAITABLE},
	{"_contextvars.Context", KIND_CONTEXT},
	{"Context", KIND_CONTEXT},
	{"_RunningLoopHolder", KIND_LOOP_HOLDER},
	{"_asyncio.Task", KIND_TASK},
	{"Task", KIND_PYTHON_TASK},
	{"_GatheringFuture", KIND_GATHERING},
	{"TaskGroup", KIND_TASK_GROUP},
};

uint64_t object_type(struct target *target, uint64_t object)
{
	return object ? read_word(target, object + target->layout->object_type) : 0;
}

static enum object_kind kind_by_name(struct target *target, uint64_t type)
{
	uint64_t address = read_word(target, type + target->layout->type_name);
	char name[MAX_TYPE_NAME + 1] = "";

	/* By the byte, since the name may be the last thing in its mapping. */
	for (size_t i = 0; i < MAX_TYPE_NAME && (!i || name[i - 1]); i++)
		name[i] = (char)read_byte(target, address + i);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(name, kinds[i].name) == 0)
			return kinds[i].kind;
	return KIND_INVALID;
}

/* The base nearest to `object` decides, so a subclass of dict is one whatever it is called. */
enum object_kind type_kind(struct target *target, uint64_t type)
{
	enum object_kind kind = KIND_OTHER;

	for (int i = 0; type && i < MAX_BASES; i++) {
		enum object_kind named = kind_by_name(target, type);

		type = read_word(target, type + target->objects->type_base);
		if (named == KIND_OTHER && !type)
			return kind;
		kind = named ?: kind;
	}
	/* 2.7 fills in the base of some of its own types only when it first needs to. */
	return type || kind == KIND_OTHER ? KIND_INVALID : kind;
}

enum object_kind object_kind(struct target *target, uint64_t object)
{
	uint64_t type = object_type(target, object);
	size_t slot = type % TARGET_TYPES;

	if (target->types[slot] != type || target->kinds[slot] == KIND_INVALID) {
		target->types[slot] = type;
		target->kinds[slot] = type_kind(target, type);
	}
	return target->kinds[slot];
}

/* A type's types are metaclasses, and end in `type`, which is its own. */
bool object_is_type(struct target *target, uint64_t object)
{
	for (int i = 0; i < MAX_METACLASSES; i++) {
		uint64_t type = object_type(target, object);

		if (!(type_flags(target, type) & FLAG_METACLASS))
			return false;
		if (TAKE(object, type) == type)
			return true;
	}
	return false;
}

uint64_t type_flags(struct target *target, uint64_t type)
{
	return read_word(target, type + target->objects->type_flags);
}

char *type_name(struct target *target, uint64_t type)
{
	return read_c_name(target, read_word(target, type + target->layout->type_name));
}

int64_t object_references(struct target *target, uint64_t object)
{
	const struct object_layout *objects = target->objects;
	int64_t count = read_u32(target, object + objects->references);

	if (present(objects->shared_references))
		count += (int64_t)read_word(target, object + objects->shared_references) >> 2;
	return count;
}

bool object_contents(struct target *target, uint64_t object, struct contents *ret)
{
	const struct cpython_layout *layout = target->layout;
	enum object_kind kind = object_kind(target, object);
	struct object head;

	if (kind == KIND_BYTES && read_object(target, &head, layout->bytes_data, object)) {
		*ret = bytes_contents(layout, &head, object);
		return true;
	}
	return kind == KIND_STR && read_object(target, &head, str_head_size(layout), object) &&
	       str_contents(target, layout, &head, object, ret) && ret->size <= MAX_STRING_BYTES;
}

bool object_is_text(struct target *target, uint64_t object, const char *text)
{
	char bytes[MAX_KEY_LENGTH];
	struct contents contents;

	return object_contents(target, object, &contents) && contents.width <= 1 &&
	       contents.size == strnlen(text, sizeof(bytes)) &&
	       read_memory(target, bytes, contents.size, contents.address) &&
	       memcmp(bytes, text, contents.size) == 0;
}

char *object_text(struct target *target, uint64_t object)
{
	uint32_t units[MAX_NAME_LENGTH];
	struct contents contents;
	size_t size;

	if (!object_contents(target, object, &contents))
		return NULL;
	size = MIN(contents.size, MAX_NAME_LENGTH * (size_t)(contents.width ?: 1));
	if (!read_memory(target, units, size, contents.address))
		return NULL;
	return python_text(cursor_of(units, size), contents.width);
}

char *object_printable(struct target *target, uint64_t object)
{
	autofree char *text =
		object_kind(target, object) == KIND_STR ? object_text(target, object) : NULL;

	return text ? text_printable(text, strlen(text)) : NULL;
}

bool object_number(struct target *target, uint64_t object, uint64_t *ret)
{
	const struct object_layout *objects = target->objects;
	uint32_t digits[2] = {};
	uint64_t count;

	if (object_kind(target, object) != KIND_INT)
		return false;
	count = read_word(target, object + objects->object_size) >> objects->int_count_shift;
	if (count > ARRAY_SIZE(digits) ||
	    !read_memory(target, digits, count * sizeof(*digits), object + objects->int_digits))
		return false;
	*ret = digits[0] | (uint64_t)digits[1] << objects->int_digit_bits;
	return true;
}

/* No header has a deque's struct. Its blocks have a link before their items. */
static struct slots deque_slots(struct target *target, uint64_t deque)
{
	uint64_t size_at = deque + target->objects->list_size;
	uint64_t block = read_word(target, size_at + WORD);
	uint64_t index = read_word(target, size_at + 3 * WORD) % DEQUE_BLOCK_ITEMS;
	uint64_t length = read_word(target, size_at);

	return (struct slots){block + (1 + index) * WORD, MIN(length, DEQUE_BLOCK_ITEMS - index),
			      WORD};
}

struct slots object_slots(struct target *target, uint64_t object)
{
	const struct object_layout *objects = target->objects;

	switch (object_kind(target, object)) {
	case KIND_LIST:
		return (struct slots){read_word(target, object + objects->list_items),
				      read_word(target, object + objects->list_size), WORD};
	case KIND_TUPLE:
		return (struct slots){object + objects->tuple_items,
				      read_word(target, object + objects->list_size), WORD};
	case KIND_DEQUE:
		return deque_slots(target, object);
	case KIND_SET:
		return (struct slots){
			read_word(target, object + objects->set_table) + objects->set_entry_key,
			read_word(target, object + objects->set_mask) + 1, objects->set_entry_size};
	default:
		return (struct slots){};
	}
}

bool object_items(struct target *target, uint64_t object, address_list *items)
{
	enum object_kind kind = object_kind(target, object);
	struct slots slots = object_slots(target, object);

	if ((kind != KIND_LIST && kind != KIND_SET) || slots.count > MAX_SLOTS)
		return false;
	for (uint64_t i = 0, item; i < slots.count; i++) {
		if (!read_memory(target, &item, sizeof(item), slots.first + i * slots.size))
			return false;
		if (item)
			array_push(items, item);
	}
	return true;
}
