/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the copy of one frame, code object or string says. The daemon's readers use this too. */
#pragma once

#include "core/memory.h"
#include "cpython.h"
#include "records.h"

/* Each frame that is shown can come with two that are not: an entry, and a shim for __init__. */
#define MAX_FRAME_STEPS (3 * MAX_PYTHON_FRAMES + 4)

/* From 3.14 the low bits of a reference say how it is counted. */
#define REFERENCE_TAGS 3ULL

/* A copy of an object's start. */
struct object {
	__u64 word[CPYTHON_OBJECT_MAX / sizeof(__u64) + 1];
};

/* Where the target has the contents of a string or of a bytes object. */
struct contents {
	__u64 address, size;
	__u8 width; /* bytes per character; 0 for plain bytes */
};

static __always_inline bool present(__u16 field)
{
	return field != CPYTHON_ABSENT;
}

/* Narrower fields are the low end of this. */
static __always_inline __u64 field(const struct object *object, __u16 offset)
{
	return object->word[at_most(offset, CPYTHON_OBJECT_MAX) / 8] >> 8 * (offset & 7);
}

static __always_inline bool read_object(const struct target *target, struct object *object,
					__u64 size, __u64 address)
{
	return read_memory(target, object, at_most(size, CPYTHON_OBJECT_MAX), address);
}

/* `head` is a copy of the first `bytes_data` bytes at the address. */
static __always_inline struct contents bytes_contents(const struct cpython_layout *layout,
						      const struct object *head, __u64 address)
{
	return (struct contents){address + layout->bytes_data, field(head, layout->bytes_size), 0};
}

static __always_inline __u16 str_head_size(const struct cpython_layout *layout)
{
	return present(layout->str_length) ? layout->str_ascii_data : layout->bytes_data;
}

/* `head` is a copy of the first str_head_size() bytes at the address. False if it is nonsense. */
static __always_inline bool str_contents(const struct target *target,
					 const struct cpython_layout *layout,
					 const struct object *head, __u64 address,
					 struct contents *ret)
{
	__u64 state, width;

	if (!present(layout->str_length)) {
		*ret = bytes_contents(layout, head, address);
		return true;
	}
	state = field(head, layout->str_state) >> (layout->str_kind_shift & 31);
	width = state & 7;
	if (state & 8)
		address += state & 16 ? layout->str_ascii_data : layout->str_compact_data;
	else
		address = read_word(target, address + layout->str_compact_data);
	*ret = (struct contents){address, field(head, layout->str_length) * width, width};
	return width == 1 || width == 2 || width == 4;
}

/* The address of a string, or for the lines of a bytes object. */
static __always_inline __u64 code_part(const struct cpython_layout *layout,
				       const struct object *code, enum code_part part)
{
	if (part == CODE_PART_LINES)
		return field(code, layout->code_lines);
	return field(code, part == CODE_PART_NAME ? layout->code_name : layout->code_file);
}

static __always_inline __u64 code_part_limit(enum code_part part)
{
	return part == CODE_PART_LINES ? MAX_LINE_TABLE_BYTES : MAX_TEXT_BYTES;
}

/* From 3.13 the interpreter has a frame that checks what __init__ returns. Tracebacks hide it. */
static __always_inline bool code_is_shim(const struct cpython_layout *layout,
					 const struct object *code)
{
	return !(__u32)field(code, layout->code_first_line) &&
	       field(code, layout->code_name) == field(code, layout->code_file);
}

/* From 3.12 a frame without code of its own marks where C called Python. */
static __always_inline bool frame_is_entry(const struct cpython_layout *layout,
					   const struct object *frame)
{
	return present(layout->frame_owner) &&
	       (__u8)field(frame, layout->frame_owner) >= layout->frame_entry_owner;
}

static __always_inline __u64 frame_code(const struct cpython_layout *layout,
					const struct object *frame)
{
	return field(frame, layout->frame_code) & ~REFERENCE_TAGS;
}

/* In bytes into the bytecode. `code` is a copy of the frame's code object. */
static __always_inline __s32 frame_instruction(const struct target *target,
					       const struct cpython_layout *layout,
					       const struct object *frame,
					       const struct object *code)
{
	__u64 instruction = field(frame, layout->frame_instruction);
	__u64 bytecode = frame_code(layout, frame) + layout->code_bytecode;
	__u32 copy = 0;

	if (layout->frame_lasti_unit)
		return (__s32)(instruction * layout->frame_lasti_unit);

	/* Without a GIL, each thread specialises a copy of the bytecode of its own. */
	if (present(layout->frame_tlbc_index))
		copy = field(frame, layout->frame_tlbc_index);
	if (copy)
		bytecode = read_word(target, field(code, layout->code_tlbc) + layout->tlbc_entries +
						     copy * sizeof(__u64));
	return (__s32)(instruction - bytecode);
}
