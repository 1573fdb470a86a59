/* Guards for the made-up PyPy's traces, with resume data as PyPy writes it. */
#pragma once

#include "unit/runtime/pypy/frame_objects.h"

#define GUARD_BYTES 48
#define VIRTUAL_TYPE 0x9990
#define OWN_INSTRUCTION 7 /* at every guard */
#define MAX_INLINED (MAX_NESTING + 2)
#define NO_OBJECT (-4)

enum guard_type {
	GUARD = 0x5550,
	CALL_GUARD = 0x6660,
	COPIED_GUARD = 0x7770,
	EXCEPTION_GUARD = 0x8880,
};

struct inlined {
	struct function function;
	bool has_range;
	bool is_resumed; /* so that its id is a variable, with this slot */
	uint16_t slot;
	uint16_t frame_slot; /* has its frame object, if that has been made */
	int instruction;     /* if not */
};

#define RUNS(f)                                    \
	{                                          \
		.function = (f), .has_range = true \
	}
#define CALLS(f)                \
	{                       \
		.function = (f) \
	}
#define RESUMES(f)                                                     \
	{                                                              \
		.function = (f), .has_range = true, .is_resumed = true \
	}
#define DELEGATES(in_slot)                            \
	{                                             \
		.is_resumed = true, .slot = (in_slot) \
	}

static inline void give_guards(struct target *mock)
{
	give_frame_objects(mock);
	mock->pypy.resume = (struct pypy_resume){.guard_type = GUARD,
						 .call_guard_type = CALL_GUARD,
						 .copied_guard_type = COPIED_GUARD,
						 .guard_jump = 8,
						 .guard_places = 16,
						 .guard_constants = 24,
						 .guard_numbers = 32,
						 .vmprof_wrapper = 7878,
						 .execute_frame = 7879,
						 .dispatch = 7893,
						 .exception_guard_type = EXCEPTION_GUARD,
						 .virtual_type = VIRTUAL_TYPE,
						 .guard_virtuals = 40,
						 .own_instruction = 1,
						 .portal = 11753};
}

struct resume_data {
	ARRAY(int) numbers;
	uint64_t constants, places, virtuals; /* their arrays */
	int constant_count, box_count, virtual_count;
};

#define add_numbers(data, ...)                                          \
	for (size_t n = 0; n < ARRAY_SIZE(((int[]){__VA_ARGS__})); n++) \
	array_push(&(data)->numbers, ((int[]){__VA_ARGS__})[n])

static inline int add_constant(struct target *mock, struct resume_data *data, uint64_t value)
{
	uint64_t constant = allocate(mock, 16);

	put(mock, constant + PYPY_CONSTANT_VALUE, value);
	put(mock, data->constants + RPYTHON_ARRAY_ITEMS + data->constant_count * WORD_BYTES,
	    constant);
	return data->constant_count++ * 4;
}

static inline int add_box(struct target *mock, struct resume_data *data, uint16_t slot)
{
	put_bytes(mock, data->places + RPYTHON_ARRAY_ITEMS + data->box_count * sizeof(slot), &slot,
		  sizeof(slot));
	return data->box_count++ * 4 + 2;
}

static inline int add_virtual_frame(struct target *mock, struct resume_data *data, int instruction)
{
	uint64_t virtual = add_object(mock, VIRTUAL_TYPE, 32), fields = allocate(mock, 32);
	size_t field = mock->pypy.frames.frame_instruction / WORD_BYTES - 1;
	int16_t variable =
		(int16_t)(instruction * 4 < INT16_MAX ? instruction * 4 + 1
						      : add_constant(mock, data, instruction));

	put_bytes(mock, fields + RPYTHON_ARRAY_ITEMS + field * sizeof(variable), &variable,
		  sizeof(variable));
	put(mock, virtual + PYPY_VIRTUAL_FIELDS, fields);
	put(mock, data->virtuals + RPYTHON_ARRAY_ITEMS + data->virtual_count * WORD_BYTES, virtual);
	return data->virtual_count++ * 4 + 3;
}

static inline void add_frames(struct target *mock, struct resume_data *data, struct inlined call)
{
	const struct pypy_resume *resume = &mock->pypy.resume;
	int id = (int)call.function.id * 4 + 1, code;

	if (call.is_resumed)
		id = add_box(mock, data, call.slot);
	else if (id > INT16_MAX)
		id = add_constant(mock, data, call.function.id);
	add_numbers(data, 11881, 151, NO_OBJECT, resume->vmprof_wrapper, 23, id, NO_OBJECT,
		    resume->execute_frame, 82, 19, NO_OBJECT, 34);
	if (!call.has_range)
		return;
	code = add_constant(mock, data, call.function.code);
	add_numbers(data, resume->dispatch, 47, NO_OBJECT, resume->portal, 70, 1, 19, code, 34);
}

static inline uint64_t encode_numbers(struct target *mock, const struct resume_data *data)
{
	uint64_t array = allocate(mock, RPYTHON_ARRAY_ITEMS + 3 * data->numbers.count), size = 0;

	for (size_t i = 0; i < data->numbers.count; i++) {
		int number = i ? data->numbers.items[i] : (int)data->numbers.count;
		unsigned bits = number < 0 ? -1 - 2 * number : 2 * number;

		do {
			uint8_t byte = bits % 128 + (bits >= 128) * 128;

			put_bytes(mock, array + RPYTHON_ARRAY_ITEMS + size++, &byte, 1);
		} while (bits >>= 7);
	}
	put(mock, array + RPYTHON_ARRAY_LENGTH, size);
	return array;
}

/* Appends an object to the table at a trace's start. */
static inline void add_entry(struct target *mock, uint64_t trace, uint64_t object)
{
	while (read_word(mock, trace))
		trace += WORD_BYTES;
	put(mock, trace, object);
}

/* With an offset of 0 it has a bridge. */
static inline uint64_t add_guard(struct target *mock, uint64_t trace, uint64_t offset,
				 uint32_t type, const struct inlined *calls, size_t count)
{
	const struct pypy_resume *resume = &mock->pypy.resume;
	uint64_t guard = add_object(mock, type, GUARD_BYTES), list = allocate(mock, 24);
	struct resume_data data = {
		.constants = allocate(mock, RPYTHON_ARRAY_ITEMS + 3 * count * WORD_BYTES),
		.virtuals = allocate(mock, RPYTHON_ARRAY_ITEMS + count * WORD_BYTES),
		.places = allocate(mock, RPYTHON_ARRAY_ITEMS + 2 * count * sizeof(calls->slot))};

	add_numbers(&data, 0, 9, 2, 2, OWN_INSTRUCTION * 4 + 1, (int)count);
	for (size_t i = 0; i < count; i++) {
		int frame = calls[i].frame_slot
				    ? add_box(mock, &data, calls[i].frame_slot)
				    : add_virtual_frame(mock, &data, calls[i].instruction);

		add_numbers(&data, frame, 23);
	}
	add_numbers(&data, resume->portal, 70, 1, 2, 26);
	for (size_t i = 0; i < count; i++)
		add_frames(mock, &data, calls[i]);

	put(mock, list + RPYTHON_LIST_ARRAY, data.constants);
	put(mock, guard + resume->guard_constants, list);
	put(mock, guard + resume->guard_virtuals, data.virtuals);
	put(mock, guard + resume->guard_places, data.places);
	put(mock, guard + resume->guard_numbers, encode_numbers(mock, &data));
	array_free(&data.numbers);
	if (offset) {
		put(mock, guard + resume->guard_jump, trace + offset);
		put_code(mock, trace + offset - 2, "\x0f\x85");
	}
	add_entry(mock, trace, guard);
	return guard;
}

#define ADD_GUARD(mock, trace, offset, type, ...)                                     \
	add_guard(mock, trace, offset, type, (struct inlined[]){{}, __VA_ARGS__} + 1, \
		  ARRAY_SIZE(((struct inlined[]){{}, __VA_ARGS__})) - 1)

/* The variables of a trace that is in this guard's call, with an id in the first slot. */
static inline uint64_t push_jit_frame(struct target *mock, uint64_t guard, struct function function)
{
	uint64_t jit_frame = add_jit_frame(mock, allocate(mock, FRAME_BYTES));

	put(mock, jit_frame + PYPY_JIT_FRAME_GUARD, guard);
	put(mock, jit_frame + PYPY_JIT_FRAME_SLOTS + PYPY_JIT_REGISTER_SLOTS * WORD_BYTES,
	    function.id);
	push_root(mock, jit_frame);
	return jit_frame;
}
