/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Telling code objects apart, and describing them to the daemon. */
#pragma once

#include "core/memory.h"
#include "core/thread_memo.h"
#include "cpython.h"
#include "records.h"

/* A run of bytes in the target. */
struct span {
	__u64 address;
	__u64 size;
};

struct object {
	__u64 word[CPYTHON_OBJECT_MAX / sizeof(__u64) + 1];
};

/* A read costs far more than its bytes do, so each takes along what is likely to be wanted next. */
#define WINDOW_SIZE 1024
#define TEXT_READ_AHEAD 128

/* A copy of some of the target's memory. It has room for any object to start anywhere in it. */
struct window {
	struct span span;
	__u64 word[(WINDOW_SIZE + sizeof(struct words)) / sizeof(__u64)];
};

#define MET_CODE 64

/* A code object that this walk has identified, as it will again and again in a recursion. */
struct met_code {
	__u64 key; /* of its address and the walk's number */
	__u64 id;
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
	struct thread_memo memo;      /* the thread's, whose stretch the walk updates */
	__s64 state_slot;	      /* the process's: see learn_slot(). 0 if it has none */

	/* Its results. */
	__u32 flags; /* of enum sample_flag */
	__u32 frame_count;
	__u64 thread_state;
	struct python_frame frames[MAX_PYTHON_FRAMES];

	/* The next thing to visit in each list. */
	__u64 interpreter, thread, cframe, frame, waiter;

	__u64 searched;		     /* the interpreter whose threads are being visited */
	__u64 passed_over;	     /* how many states in its list were others' */
	__u64 stretch, stretch_seal; /* of the state from which the next search may skip */
	__u64 until_skip;	     /* in states, or 0 */
	bool one_interpreter;
	bool memo_is_of_list, memo_is_kept; /* the one at hand; through this search */
	__u64 thread_interpreter;	    /* the one that `thread_state` is in */
	__u64 leaf;			    /* the innermost frame */

	/* What the frames before had. Their references keep these objects alive while we walk. */
	__u64 walk_number;
	struct met_code met[MET_CODE];
	__u64 code_type;
	__u64 code_address, code_id;
	__u64 file_address, file_hash;

	struct window stack, text;
	struct object code_object, state_object;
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
	return object->word[at_most(offset, CPYTHON_OBJECT_MAX) / 8] >> 8 * (offset & 7);
}

static __always_inline bool read_object(const struct cpython_walk *walk, struct object *object,
					__u64 size, __u64 address)
{
	return read_memory(walk->target, object, at_most(size, CPYTHON_OBJECT_MAX), address);
}

static __always_inline bool window_fill(const struct cpython_walk *walk, struct window *window,
					__u64 address, __u64 size)
{
	bool filled = read_memory(walk->target, window->word, at_most(size, WINDOW_SIZE), address);

	window->span = (struct span){address, filled ? size : 0};
	return filled;
}

static __always_inline bool window_has(const struct window *window, __u64 address, __u64 size)
{
	__u64 offset = address - window->span.address;

	return offset <= window->span.size && size <= window->span.size - offset;
}

/* The copy of the word that holds this address. */
static __always_inline void *window_at(struct window *window, __u64 address)
{
	return &window->word[at_most(address - window->span.address, WINDOW_SIZE) / 8];
}

/* Fills the text window with the head of a string, and with what follows it within the page. */
static __always_inline bool read_head(const struct cpython_walk *walk, __u64 object,
				      __u64 head_size)
{
	__u64 size = at_most(BASE_PAGE_SIZE - object % BASE_PAGE_SIZE, TEXT_READ_AHEAD);

	return window_fill(walk, &walk->space->text, object, size > head_size ? size : head_size);
}

static __always_inline bool find_bytes(const struct cpython_walk *walk, __u64 object,
				       enum code_part part, __u64 limit)
{
	const struct cpython_layout *layout = &walk->python->layout;
	const struct object *head = (void *)walk->space->text.word;

	if (!read_head(walk, object, layout->bytes_data))
		return false;
	walk->space->parts[part] = (struct span){object + layout->bytes_data,
						 at_most(field(head, layout->bytes_size), limit)};
	walk->space->record.width[part] = 0;
	return true;
}

static __always_inline bool find_text(const struct cpython_walk *walk, __u64 object,
				      enum code_part part)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	struct span *span = &space->parts[part];
	const struct object *head = (void *)space->text.word;
	__u64 state, width;

	if (!present(layout->str_length))
		return find_bytes(walk, object, part, MAX_TEXT_BYTES);
	if (!read_head(walk, object, layout->str_ascii_data))
		return false;

	state = field(head, layout->str_state) >> (layout->str_kind_shift & 31);
	width = state & 7;
	if (!(state & 8))
		span->address = read_word(walk->target, object + layout->str_compact_data);
	else
		span->address =
			object + (state & 16 ? layout->str_ascii_data : layout->str_compact_data);
	span->size = at_most(field(head, layout->str_length) * width, MAX_TEXT_BYTES);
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

/* 0 if it can't be read. Past the window's size, the address stands in for the rest. */
static __always_inline __u64 hash_part(const struct cpython_walk *walk, enum code_part part)
{
	struct cpython_space *space = walk->space;
	const struct span *span = &space->parts[part];
	struct window *text = &space->text;
	__u64 start, size, hash, *last;

	if (!find_part(walk, part))
		return 0;
	/* By whole words. In 2.7 the first includes the head's end, which rarely changes. */
	start = span->address & ~7ULL;
	size = at_most(span->address + span->size - start, WINDOW_SIZE);
	if (!window_has(text, start, size) && !window_fill(walk, text, start, size))
		return 0;
	last = window_at(text, start + size);
	*last &= (1ULL << 8 * (size & 7)) - 1;

	hash = hash_mix(hash_buffer(window_at(text, start), (size + 7) / 8),
			span->size << 8 | space->record.width[part]);
	return size == WINDOW_SIZE ? hash_mix(hash, span->address) : hash;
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
	__u64 key = hash_mix(hash_mix(0, space->walk_number), address);
	struct met_code *met = &space->met[at_most(key % MET_CODE, MET_CODE - 1)];

	if (address && address == space->code_address)
		return true;
	if (!read_object(walk, &space->code_object, layout->code_size, address) ||
	    !is_code_type(walk, field(&space->code_object, layout->object_type)))
		return false;

	space->code_address = address;
	space->code_id = met->id;
	if (met->key == key)
		return true;
	met->key = key;
	space->code_id = code_identity(walk);
	if (space->code_id && !code_is_known(walk, space->code_id) &&
	    !describe_code(walk, space->code_id))
		space->code_id = 0;
	met->id = space->code_id;
	return true;
}
