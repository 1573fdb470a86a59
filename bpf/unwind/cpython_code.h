/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Telling code objects apart, and describing them to the daemon. */
#pragma once

#include "cpython.h"
#include "records.h"
#include "unwind/memory.h"

/* A run of bytes in the target. */
struct span {
	__u64 address;
	__u64 size;
};

struct object {
	__u8 bytes[CPYTHON_OBJECT_MAX + sizeof(__u64)];
};

/* All that changes during a walk. In a map it is opaque to the verifier, whose work stays small. */
struct cpython_space {
	/* Set before the walk. */
	__u64 bias;
	__u64 image;
	__u64 thread_id;
	__u64 stack_pointer;
	__u64 futex;		      /* the address that the thread waits on, or 0 */
	bool wants_gil;		      /* whether to look into what it has to do with the GIL */
	struct collection collection; /* the process's, which the walk updates */
	__u64 thread_state;	      /* a guess, which the walk corrects */
	__s64 state_slot;	      /* the process's: see learn_slot(). 0 if it has none */

	/* Its results. */
	__u32 flags; /* of enum sample_flag */
	__u32 frame_count;
	struct python_frame frames[MAX_PYTHON_FRAMES];

	/* The next thing to visit in each list. */
	__u64 interpreter, thread, cframe, frame, waiter;

	__u64 searched;		  /* the interpreter whose threads are being visited */
	__u64 passed_over;	  /* how many states the search has met that were others' */
	__u64 thread_interpreter; /* the one that `thread_state` is in */
	__u64 leaf;		  /* the innermost frame */

	/* What the frame before had. Its references keep these objects alive while we walk. */
	__u64 code_type;
	__u64 code_address, code_id;
	__u64 file_address, file_hash;

	struct object frame_object, code_object, head;
	struct words buffer;
	struct code_record record;
	struct span parts[CODE_PART_COUNT];
};

struct cpython_walk {
	const struct target *target;
	const struct cpython *python;
	struct cpython_space *space;
};

/* Whether the daemon has been sent this code object. */
static __always_inline bool code_is_known(const struct cpython_walk *walk, __u64 id);

/* Sends the space's `record`, followed by its `parts`. */
static __always_inline bool send_code(const struct cpython_walk *walk);

static __always_inline bool present(__u16 field)
{
	return field != CPYTHON_ABSENT;
}

/* Narrower fields are the low end of this. */
static __always_inline __u64 field(const struct object *object, __u16 offset)
{
	typedef __u64 __attribute__((may_alias)) word;

	return *(const word *)&object->bytes[at_most(offset, CPYTHON_OBJECT_MAX) & ~7ULL] >>
	       8 * (offset & 7);
}

static __always_inline bool read_object(const struct cpython_walk *walk, struct object *object,
					__u64 size, __u64 address)
{
	return read_memory(walk->target, object, at_most(size, CPYTHON_OBJECT_MAX), address);
}

static __always_inline bool find_bytes(const struct cpython_walk *walk, __u64 object,
				       enum code_part part, __u64 limit)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct span *span = &walk->space->parts[part];

	if (!read_memory(walk->target, &span->size, sizeof(span->size),
			 object + layout->bytes_size))
		return false;
	span->address = object + layout->bytes_data;
	span->size = at_most(span->size, limit);
	walk->space->record.width[part] = 0;
	return true;
}

static __always_inline bool find_text(const struct cpython_walk *walk, __u64 object,
				      enum code_part part)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	struct span *span = &space->parts[part];
	__u64 state, width;

	if (!present(layout->str_length))
		return find_bytes(walk, object, part, MAX_TEXT_BYTES);
	if (!read_object(walk, &space->head, layout->str_ascii_data, object))
		return false;

	state = field(&space->head, layout->str_state) >> (layout->str_kind_shift & 31);
	width = state & 7;
	if (!(state & 8))
		span->address = read_word(walk->target, object + layout->str_compact_data);
	else
		span->address =
			object + (state & 16 ? layout->str_ascii_data : layout->str_compact_data);
	span->size = at_most(field(&space->head, layout->str_length) * width, MAX_TEXT_BYTES);
	space->record.width[part] = width;
	return width == 1 || width == 2 || width == 4;
}

static __always_inline bool find_part(const struct cpython_walk *walk, enum code_part part)
{
	const struct cpython_layout *layout = &walk->python->layout;
	const struct object *code = &walk->space->code_object;

	if (part == CODE_PART_LINES)
		return find_bytes(walk, field(code, layout->code_lines), part,
				  MAX_LINE_TABLE_BYTES);
	return find_text(
		walk, field(code, part == CODE_PART_NAME ? layout->code_name : layout->code_file),
		part);
}

/* 0 if it can't be read. Past the buffer's size, the address stands in for the rest. */
static __always_inline __u64 hash_part(const struct cpython_walk *walk, enum code_part part)
{
	struct cpython_space *space = walk->space;
	const struct span *span = &space->parts[part];
	__u64 size, hash;

	if (!find_part(walk, part))
		return 0;
	size = at_most(span->size, sizeof(space->buffer));
	space->buffer.word[at_most(size / 8, FINGERPRINT_WORDS - 1)] = 0;
	if (!read_memory(walk->target, &space->buffer, size, span->address))
		return 0;
	hash = hash_mix(hash_buffer(&space->buffer, (size + 7) / 8),
			span->size << 8 | space->record.width[part]);
	return span->size > sizeof(space->buffer) ? hash_mix(hash, span->address) : hash;
}

/*
 * The allocator hands out a freed address again at once, so a generated function can have every
 * pointer in common with the one before. Only a version number or the contents tell them apart.
 */
static __always_inline __u64 code_identity(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *code = &space->code_object;
	__u64 file = field(code, layout->code_file), name, lines;
	__u32 version = present(layout->code_version) ? field(code, layout->code_version) : 0;

	/* After a fork, parent and child count versions on from the same number. */
	if (version)
		return hash_mix(
			hash_mix(hash_mix(space->image << 32, version), space->code_address), file);

	if (file != space->file_address) {
		space->file_address = file;
		space->file_hash = hash_part(walk, CODE_PART_FILE);
	}
	name = hash_part(walk, CODE_PART_NAME);
	lines = hash_part(walk, CODE_PART_LINES);
	if (!name || !lines || !space->file_hash)
		return 0;
	return hash_mix(hash_mix(hash_mix(name, space->file_hash), lines),
			field(code, layout->code_first_line) << 32 | layout->code_line_format);
}

static __always_inline bool describe_code(const struct cpython_walk *walk, __u64 id)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	struct code_record *record = &space->record;

	if (!find_part(walk, CODE_PART_NAME) || !find_part(walk, CODE_PART_FILE) ||
	    !find_part(walk, CODE_PART_LINES))
		return false;
	record->type = RECORD_CODE;
	record->id = id;
	record->first_line = (__s32)field(&space->code_object, layout->code_first_line);
	record->line_format = layout->code_line_format;
	for (int part = 0; part < CODE_PART_COUNT; part++)
		record->size[part] = space->parts[part].size;
	return send_code(walk);
}

/* A program that embeds Python may own a copy of the type, which points to the same name. */
static __always_inline bool is_code_type(const struct cpython_walk *walk, __u64 type)
{
	const struct cpython *python = walk->python;
	struct cpython_space *space = walk->space;
	__u64 name;

	if (type == space->code_type)
		return true;
	name = read_word(walk->target, type + python->layout.type_name);
	if (!name || name != read_word(walk->target,
				       space->bias + python->code_type + python->layout.type_name))
		return false;
	space->code_type = type;
	return true;
}

/* Fills in `code_object`, and `code_id` or 0 if it has no name yet. False if this isn't code. */
static __always_inline bool visit_code(const struct cpython_walk *walk, __u64 address)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	if (address && address == space->code_address)
		return true;
	if (!read_object(walk, &space->code_object, layout->code_size, address) ||
	    !is_code_type(walk, field(&space->code_object, layout->object_type)))
		return false;

	space->code_address = address;
	space->code_id = code_identity(walk);
	if (space->code_id && !code_is_known(walk, space->code_id) &&
	    !describe_code(walk, space->code_id))
		space->code_id = 0;
	return true;
}
