/* The types of a running interpreter's objects, and its strings, numbers and lists. */
#pragma once

#include "runtime/cpython/target.h"
#include "runtime/threading.h"

/* A subclass is of its base's kind. */
enum object_kind {
	KIND_INVALID, /* no object at all */
	KIND_NONE,
	KIND_OTHER,
	KIND_STR,
	KIND_BYTES, /* `str` in 2.7 is KIND_STR */
	KIND_INT,
	KIND_LIST,
	KIND_TUPLE,
	KIND_DEQUE,
	KIND_SET,
	KIND_DICT,
	KIND_WEAKREF,
	KIND_MODULE,
	KIND_TYPE,
	KIND_FUNCTION,
	KIND_CODE,
	KIND_FRAME,
	KIND_CELL,
	KIND_COROUTINE,
	KIND_GENERATOR,
	KIND_ASYNC_GENERATOR,
	KIND_AWAITABLE, /* a wrapper, whose first field is what it drives */
	KIND_CONTEXT,
	KIND_LOOP_HOLDER,
	KIND_TASK,
	KIND_PYTHON_TASK,
	KIND_GATHERING,
	KIND_TASK_GROUP,
};

uint64_t object_type(struct target *target, uint64_t object);
enum object_kind object_kind(struct target *target, uint64_t object);

/* A type's flags that are the same in every version. */
#define FLAG_HEAP_TYPE (UINT64_C(1) << 9)  /* of every class that is written in Python */
#define FLAG_COLLECTED (UINT64_C(1) << 14) /* its objects can be part of a cycle */
#define FLAG_METACLASS (UINT64_C(1) << 31)

#define MAX_BASES 32 /* that are followed, from a type up */

bool object_is_type(struct target *target, uint64_t object);
enum object_kind type_kind(struct target *target, uint64_t type); /* of its objects */
uint64_t type_flags(struct target *target, uint64_t type);

/* As read_c_name() gives it. A class that is written in Python has no module in it. */
char *type_name(struct target *target, uint64_t type);

int64_t object_references(struct target *target, uint64_t object);

/* False if it is neither a string nor bytes. */
bool object_contents(struct target *target, uint64_t object, struct contents *ret);

/* Whether it is this ASCII string, of at most 64 characters. */
bool object_is_text(struct target *target, uint64_t object, const char *text);

/* A string's first MAX_NAME_LENGTH characters in UTF-8, or NULL. The caller frees it. */
char *object_text(struct target *target, uint64_t object);

/* The same as text_printable() has it, and NULL for bytes too. */
char *object_printable(struct target *target, uint64_t object);

/* False unless it is an integer of at most two digits, which is about 2^60. Its sign is dropped. */
bool object_number(struct target *target, uint64_t object, uint64_t *ret);

/* Words that hold an object or 0. An item that has left a set leaves a placeholder of no kind. */
struct slots {
	uint64_t first, count, size;
};

/* Those of a list, a tuple, a set or a deque's first block, or zeros. The count may be anything. */
struct slots object_slots(struct target *target, uint64_t object);

/* A list, set or dictionary with more slots than this counts as unreadable. */
#define MAX_SLOTS (UINT64_C(1) << 21)

/* Appends what a list or a set holds. False if it is neither, or can't be read to its end. */
bool object_items(struct target *target, uint64_t object, address_list *items);
