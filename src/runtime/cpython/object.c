#include "runtime/cpython/object.h"

#include <string.h>
#include <sys/param.h>

#include "runtime/code.h"

#define MAX_BASES 32
#define MAX_TYPE_NAME 32
#define MAX_KEY_LENGTH 64
#define MAX_STRING_LENGTH (UINT64_C(1) << 40)

/* By name, since most of these types have no symbol, and a program may hold copies of the rest. */
static const struct {
	const char *name;
	enum kind kind;
} kinds[] = {
	{"object", KIND_OTHER},
	{"NoneType", KIND_NONE},
	{"str", KIND_STR},
	{"bytes", KIND_BYTES},
	{"int", KIND_INT},
	{"long", KIND_INT},
	{"list", KIND_LIST},
	{"set", KIND_SET},
	{"dict", KIND_DICT},
	{"weakref", KIND_WEAKREF},
	{"weakref.ReferenceType", KIND_WEAKREF},
	{"code", KIND_CODE},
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

uint64_t object_type(struct remote *remote, uint64_t object)
{
	return object ? remote_word(remote, object + remote->core->object_type) : 0;
}

static enum kind kind_by_name(struct remote *remote, uint64_t type)
{
	uint64_t address = remote_word(remote, type + remote->core->type_name);
	char name[MAX_TYPE_NAME + 1] = "";

	/* By the byte, since the name may be the last thing in its mapping. */
	for (size_t i = 0; i < MAX_TYPE_NAME && (!i || name[i - 1]); i++)
		name[i] = (char)remote_byte(remote, address + i);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(name, kinds[i].name) == 0)
			return kinds[i].kind;
	return KIND_INVALID;
}

/* The base nearest to `object` decides, so a subclass of dict is one whatever it is called. */
static enum kind kind_of_type(struct remote *remote, uint64_t type)
{
	enum kind kind = KIND_OTHER;

	for (int i = 0; type && i < MAX_BASES; i++) {
		enum kind named = kind_by_name(remote, type);

		type = remote_word(remote, type + remote->layout.type_base);
		if (named == KIND_OTHER && !type)
			return kind;
		kind = named ?: kind;
	}
	/* 2.7 fills in the base of some of its own types only when it first needs to. */
	return type || kind == KIND_OTHER ? KIND_INVALID : kind;
}

enum kind object_kind(struct remote *remote, uint64_t object)
{
	uint64_t type = object_type(remote, object);
	uint8_t *note = remote_type_note(remote, type);

	if (!*note)
		*note = kind_of_type(remote, type);
	return *note;
}

bool object_contents(struct remote *remote, uint64_t object, struct contents *ret)
{
	const struct cpython_layout *core = remote->core;
	enum kind kind = object_kind(remote, object);
	uint64_t length, address;
	uint32_t state, width;

	if (kind == KIND_BYTES || (kind == KIND_STR && !present(core->str_length))) {
		*ret = (struct contents){object + core->bytes_data,
					 remote_word(remote, object + core->bytes_size), 0};
		return true;
	}
	if (kind != KIND_STR)
		return false;

	length = remote_word(remote, object + core->str_length);
	state = remote_u32(remote, object + core->str_state) >> core->str_kind_shift;
	width = state & 7;
	if (length > MAX_STRING_LENGTH || (width != 1 && width != 2 && width != 4))
		return false;
	if (state & 8)
		address = object + (state & 16 ? core->str_ascii_data : core->str_compact_data);
	else
		address = remote_word(remote, object + core->str_compact_data);
	*ret = (struct contents){address, length * width, width};
	return true;
}

bool object_is_text(struct remote *remote, uint64_t object, const char *text)
{
	char bytes[MAX_KEY_LENGTH];
	struct contents contents;

	return object_contents(remote, object, &contents) && contents.width <= 1 &&
	       contents.size == strnlen(text, sizeof(bytes)) &&
	       remote_read(remote, contents.address, bytes, contents.size) &&
	       memcmp(bytes, text, contents.size) == 0;
}

char *object_text(struct remote *remote, uint64_t object)
{
	uint32_t units[MAX_NAME_LENGTH];
	struct contents contents;
	size_t size;

	if (!object_contents(remote, object, &contents))
		return NULL;
	size = MIN(contents.size, MAX_NAME_LENGTH * (size_t)(contents.width ?: 1));
	if (!remote_read(remote, contents.address, units, size))
		return NULL;
	return python_text(cursor_of(units, size), contents.width);
}

bool object_number(struct remote *remote, uint64_t object, uint64_t *ret)
{
	const struct object_layout *layout = &remote->layout;
	uint32_t digits[2] = {};
	uint64_t count;

	if (object_kind(remote, object) != KIND_INT)
		return false;
	count = remote_word(remote, object + layout->object_size) >> layout->int_count_shift;
	if (count > ARRAY_SIZE(digits) ||
	    !remote_read(remote, object + layout->int_digits, digits, count * sizeof(*digits)))
		return false;
	*ret = digits[0] | (uint64_t)digits[1] << layout->int_digit_bits;
	return true;
}
