/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Functions that the verifier can check apart from their callers.
 *
 * Linux 7.3 checks a static function on its own, and only once, unless an argument points into the
 * stack or has been tested for NULL. Any other it checks at every call, and at each of its branches
 * it copies and compares the frames of all callers. That is most of the time that brood takes to
 * start. So a walker's context is never passed. All of it follows from the target, which fits in
 * two registers, and each function makes it anew: `struct TYPE` by a function `TYPE_of(target)`.
 *
 * In plain C, all of these are plain functions that take a pointer to the context.
 */
#pragma once

#include "lib/memory.h"

#define AND_NUMBER(...) __VA_OPT__(, __u64 __VA_ARGS__)

#ifdef __bpf__

struct target_handle {
	void *pointer;
	__u64 number;
};

struct target_room {
	void *words[3];
};

/* Whoever defines read_memory() also defines these. Only the verifier expects a NULL. */
struct target_handle target_handle(const struct target *target);
const struct target *target_by_handle(struct target_handle handle, struct target_room *room);

/*
 * Starts the definition of `result name(const struct type *context)`, which may take a number too.
 * It has a frame of its own.
 */
#define APART(result, name, type, context, ...)                                             \
	result name(const struct type *context AND_NUMBER(__VA_ARGS__));                    \
	static result name##_body(const struct type *context AND_NUMBER(__VA_ARGS__));      \
	static __noinline result name##_apart(void *pointer_,                               \
					      __u64 number_ AND_NUMBER(__VA_ARGS__))        \
	{                                                                                   \
		struct target_room room;                                                    \
		const struct target *target =                                               \
			target_by_handle((struct target_handle){pointer_, number_}, &room); \
		struct type context;                                                        \
                                                                                            \
		if (!target)                                                                \
			return (result)0;                                                   \
		context = type##_of(target);                                                \
		return name##_body(&context, ##__VA_ARGS__);                                \
	}                                                                                   \
	result name(const struct type *context AND_NUMBER(__VA_ARGS__))                     \
	{                                                                                   \
		struct target_handle handle = target_handle(context->target);               \
                                                                                            \
		return name##_apart(handle.pointer, handle.number, ##__VA_ARGS__);          \
	}                                                                                   \
	static result name##_body(const struct type *context AND_NUMBER(__VA_ARGS__))

/* Starts the definition of `static long name(__u32 index, const struct type *context)`. */
#define STEP(name, type, context, index)                                  \
	static long name##_body(__u32 index, const struct type *context); \
	static long name(__u32 index, const struct target **target)       \
	{                                                                 \
		struct type context = type##_of(*target);                 \
                                                                          \
		return name##_body(index, &context);                      \
	}                                                                 \
	static long name##_body(__u32 index, const struct type *context)

#define repeat_step(times, step, context) \
	repeat(times, step, &(const struct target *){(context)->target})

#else

#define APART(result, name, type, context, ...) \
	result name(const struct type *context AND_NUMBER(__VA_ARGS__))
#define STEP(name, type, context, index) static long name(__u32 index, const struct type *context)
#define repeat_step repeat

#endif

/* A step is checked in the frames of its callers. This one is not, and takes a second frame. */
#define STEP_APART(name, type, context, index)               \
	static long name##_once(const struct type *, __u64); \
	STEP(name, type, context, index)                     \
	{                                                    \
		return name##_once(context, index);          \
	}                                                    \
	static APART(long, name##_once, type, context, index)
