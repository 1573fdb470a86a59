/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the copy of one frame, code object or string says. The daemon's readers use this too. */
#pragma once

#include "cpython.h"
#include "lib/memory.h"
#include "records.h"

/* Each frame that is shown can come with two that are not: an entry, and a shim for __init__. */
#define MAX_FRAME_STEPS (3 * MAX_PYTHON_FRAMES + 4)

/* From 3.14 the low bits of a reference say how it is counted. */
#define REFERENCE_TAGS 3ULL

/* A copy of an object's start. */
struct object {
	__u64 word[CPYTHON_OBJECT_MAX / sizeof(__u64)];
};

/* Where the target has the contents of a string or of a bytes object. */
struct contents {
	__u64 address, size;
	__u8 width; /* bytes per character; 0 for plain bytes */
};

static inline bool present(__u16 field)
{
	return field != CPYTHON_ABSENT;
}

/* Narrower fields are the low end of this. One that is absent has any value. */
static inline __u64 field(const struct object *object, __u16 offset)
{
	return object->word[wrapped(offset, CPYTHON_OBJECT_MAX) / 8] >> 8 * (offset & 7);
}

static inline bool read_object(const struct target *target, struct object *object, __u64 size,
			       __u64 address)
{
	return read_memory(target, object, at_most(size, CPYTHON_OBJECT_MAX), address);
}

/* `head` is a copy of the first `bytes_data` bytes at the address. */
static inline struct contents bytes_contents(const struct cpython_layout *layout,
					     const struct object *head, __u64 address)
{
	return (struct contents){address + layout->bytes_data, field(head, layout->bytes_size), 0};
}

static inline __u16 str_head_size(const struct cpython_layout *layout)
{
	return present(layout->str_length) ? layout->str_ascii_data : layout->bytes_data;
}

/* `head` is a copy of the first str_head_size() bytes at the address. False if it is nonsense. */
bool str_contents(const struct target *target, const struct cpython_layout *layout,
		  const struct object *head, __u64 address, struct contents *ret);

/* The address of a string, or for the lines of a bytes object. */
__u64 code_part(const struct cpython_layout *layout, const struct object *code,
		enum code_part part);

static inline __u64 code_part_limit(enum code_part part)
{
	return part == CODE_PART_LINES ? MAX_LINE_TABLE_BYTES : MAX_TEXT_BYTES;
}

/* From 3.13 the interpreter has a frame that checks what __init__ returns. Tracebacks hide it. */
static inline bool code_is_shim(const struct cpython_layout *layout, const struct object *code)
{
	return !(__u32)field(code, layout->code_first_line) &&
	       field(code, layout->code_name) == field(code, layout->code_file);
}

/* From 3.12 a frame without code of its own marks where C called Python. */
static inline bool frame_is_entry(const struct cpython_layout *layout, const struct object *frame)
{
	return present(layout->frame_owner) &&
	       (__u8)field(frame, layout->frame_owner) >= layout->frame_entry_owner;
}

/* Compiled code, such as Nuitka's, links frames of its own making. */
static inline bool frame_is_compiled(const struct cpython_layout *layout,
				     const struct object *frame)
{
	if (present(layout->frame_function))
		return !(field(frame, layout->frame_function) & ~REFERENCE_TAGS);
	return (__s32)field(frame, layout->frame_instruction) < 0;
}

static inline __u64 frame_code(const struct cpython_layout *layout, const struct object *frame)
{
	return field(frame, layout->frame_code) & ~REFERENCE_TAGS;
}

/* In bytes into the bytecode. `code` is a copy of the frame's code object. */
__s32 frame_instruction(const struct target *target, const struct cpython_layout *layout,
			const struct object *frame, const struct object *code);
