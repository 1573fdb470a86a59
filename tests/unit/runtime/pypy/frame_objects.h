/* Frame objects for the made-up PyPy, and what leads to them. */
#pragma once

#include "unit/runtime/pypy/walker.h"

#define FRAME_BYTES 48
#define JIT_SLOTS (PYPY_JIT_REGISTER_SLOTS + 4)
#define SHADOW_STACK_BYTES 128

static inline uint64_t add_object(struct target *mock, uint32_t type, size_t size)
{
	uint64_t object = allocate(mock, size);

	put(mock, object, type);
	return object;
}

static inline void give_frame_objects(struct target *mock)
{
	struct pypy_frames *frames = &mock->pypy.frames;

	*frames = (struct pypy_frames){.root_stack_top = allocate(mock, WORD_BYTES),
				       .context_type = 0x1110,
				       .frame_type = 0x2220,
				       .vref_type = 0x3330,
				       .jit_frame_type = 0x4440,
				       .thread_context = 8,
				       .context_top = 8,
				       .frame_size = FRAME_BYTES,
				       .frame_token = 8,
				       .frame_back = 16,
				       .frame_instruction = 24,
				       .frame_code = 32};
	put(mock, frames->root_stack_top, allocate(mock, SHADOW_STACK_BYTES));
	put(mock, mock->thread + frames->thread_context,
	    add_object(mock, frames->context_type, 16));
}

/* The field that the chain starts at. */
static inline uint64_t top_frame(const struct target *mock)
{
	const struct pypy_frames *frames = &mock->pypy.frames;

	return read_word(mock, mock->thread + frames->thread_context) + frames->context_top;
}

static inline uint64_t enter_frame(struct target *mock, struct function function,
				   int64_t instruction)
{
	const struct pypy_frames *frames = &mock->pypy.frames;
	uint64_t frame = add_object(mock, frames->frame_type, FRAME_BYTES);

	put(mock, frame + frames->frame_back, read_word(mock, top_frame(mock)));
	put(mock, frame + frames->frame_instruction, instruction);
	put(mock, frame + frames->frame_code, function.code);
	put(mock, top_frame(mock), frame);
	return frame;
}

/* The variables of a trace that runs this frame, and is in a call. */
static inline uint64_t add_jit_frame(struct target *mock, uint64_t frame)
{
	uint64_t size = PYPY_JIT_FRAME_SLOTS + JIT_SLOTS * WORD_BYTES;
	uint64_t jit_frame = add_object(mock, mock->pypy.frames.jit_frame_type, size);

	put(mock, jit_frame + PYPY_JIT_FRAME_SLOTS - WORD_BYTES, JIT_SLOTS);
	put(mock, jit_frame + size - WORD_BYTES, frame);
	put(mock, frame + mock->pypy.frames.frame_token, jit_frame);
	return jit_frame;
}

/* In place of the frame of a call that this trace has inlined. */
static inline uint64_t enter_virtual_frame(struct target *mock, uint64_t jit_frame)
{
	uint64_t vref = add_object(mock, mock->pypy.frames.vref_type, 24);

	put(mock, vref + PYPY_VREF_TOKEN, jit_frame);
	put(mock, top_frame(mock), vref);
	return vref;
}

static inline void push_root(struct target *mock, uint64_t root)
{
	uint64_t top = read_word(mock, mock->pypy.frames.root_stack_top);

	put(mock, top, root);
	put(mock, mock->pypy.frames.root_stack_top, top + WORD_BYTES);
}
