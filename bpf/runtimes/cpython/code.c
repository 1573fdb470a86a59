/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads frames and their code objects, tells the code apart, and describes it to the daemon. */
#include "runtimes/cpython/parts.h"

#define TEXT_READ_AHEAD 128

static bool window_fill(const struct cpython_walk *walk, struct window *window, __u64 address,
			__u64 size)
{
	bool filled = read_memory(walk->target, window->word, at_most(size, WINDOW_SIZE), address);

	window->span = (struct extent){address, filled ? size : 0};
	return filled;
}

static bool window_has(const struct window *window, __u64 address, __u64 size)
{
	__u64 offset = address - window->span.address;

	return offset <= window->span.size && size <= window->span.size - offset;
}

bool read_frame(const struct cpython_walk *walk, __u64 address)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct window *stack = &walk->space->stack;
	__u64 below = layout->frame_lasti_unit
			      ? 0
			      : at_most(address % BASE_PAGE_SIZE, WINDOW_SIZE - CPYTHON_OBJECT_MAX);

	return address % 8 == 0 &&
	       (window_has(stack, address, layout->frame_size) ||
		window_fill(walk, stack, address - below, below + layout->frame_size));
}

const __u64 *stack_words(const struct cpython_walk *walk, __u64 address)
{
	struct window *text = &walk->space->text;

	if (!window_has(text, address, 1))
		window_fill(walk, text, address - address % WINDOW_SIZE, WINDOW_SIZE);
	return window_at(text, address);
}

/* Fills the text window with the head of a string, and with what follows it within the page. */
static bool read_head(const struct cpython_walk *walk, __u64 object, __u64 head_size)
{
	__u64 size = at_most(BASE_PAGE_SIZE - object % BASE_PAGE_SIZE, TEXT_READ_AHEAD);

	return window_fill(walk, &walk->space->text, object, size > head_size ? size : head_size);
}

/* Notes where one part of the code object at hand is. */
static APART(bool, find_part, cpython_walk, walk, part)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *head = (void *)space->text.word;
	__u64 object = code_part(layout, &space->code_object, part);
	struct contents contents;

	if (!read_head(walk, object,
		       part == CODE_PART_LINES ? layout->bytes_data : str_head_size(layout)))
		return false;
	if (part == CODE_PART_LINES)
		contents = bytes_contents(layout, head, object);
	else if (!str_contents(walk->target, layout, head, object, &contents))
		return false;
	space->code.parts[part] =
		(struct extent){contents.address, at_most(contents.size, code_part_limit(part))};
	space->code.record.width[part] = contents.width;
	return true;
}

/* 0 if it can't be read. Past the window's size, the address stands in for the rest. */
static __u64 hash_part(const struct cpython_walk *walk, enum code_part part)
{
	struct cpython_space *space = walk->space;
	const struct extent *span = &space->code.parts[part];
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
			span->size << 8 | space->code.record.width[part]);
	return size == WINDOW_SIZE ? hash_mix(hash, span->address) : hash;
}

/*
 * From 3.13 each interpreter counts versions anew, and so does the main one if a program that
 * embeds it starts it again. 0 if this code has none that holds.
 */
static __u32 code_version(const struct cpython_walk *walk)
{
	const struct cpython_space *space = walk->space;

	return space->versions_hold ? field(&space->code_object, walk->python->layout.code_version)
				    : 0;
}

/* Quick to tell, but for one process alone: parent and child count on from the same version. */
static __u64 code_alias(const struct cpython_walk *walk)
{
	const struct cpython_space *space = walk->space;

	return hash_mix(hash_mix(hash_mix(walk->thread->image << 32, code_version(walk)),
				 space->code_address),
			field(&space->code_object, walk->python->layout.code_file));
}

/*
 * The allocator hands out a freed address again at once, so a generated function can have every
 * pointer in common with the one before. Only a version number or the contents tell them apart.
 */
static APART(__u64, code_identity, cpython_walk, walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *code = &space->code_object;
	__u64 file = field(code, layout->code_file), name, lines;

	if (file != space->file_address) {
		space->file_address = file;
		space->file_hash = hash_part(walk, CODE_PART_FILE);
	}
	name = hash_part(walk, CODE_PART_NAME);
	lines = hash_part(walk, CODE_PART_LINES);
	if (!name || !lines || !space->file_hash)
		return 0;
	return hash_mix(
		hash_mix(hash_mix(hash_mix(name, space->file_hash), lines),
			 field(code, layout->code_first_line) << 32 | layout->code_line_format),
		code_version(walk));
}

/* Sets it in the space's `code`. */
static APART(bool, describe_site, cpython_walk, walk)
{
	const struct label_tables *tables = label_tables();
	struct cpython_space *space = walk->space;

	space->code.site = NO_SITE;
	return !tables || !has_labels(walk->python) ||
	       find_site(walk->target, &walk->python->layout, &tables->rules, &space->code_object,
			 &space->labels.head, &space->labels.names, &space->code.site);
}

static APART(bool, describe_code, cpython_walk, walk, id)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	struct code_record *record = &space->code.record;

	if (!find_part(walk, CODE_PART_NAME) || !find_part(walk, CODE_PART_FILE) ||
	    !find_part(walk, CODE_PART_LINES))
		return false;
	record->id = id;
	record->first_line = (__s32)field(&space->code_object, layout->code_first_line);
	record->runtime = RUNTIME_CPYTHON;
	record->line_format = layout->code_line_format;
	return send_code(walk->target, &space->code, &space->copy);
}

/* A program that embeds Python may own a copy of the type, which points to the same name. */
static bool is_code_type(const struct cpython_walk *walk, __u64 type)
{
	const struct cpython *python = walk->python;
	struct cpython_space *space = walk->space;
	__u64 name;

	if (type == space->code_type)
		return true;
	name = read_word(walk->target, type + python->layout.type_name);
	if (!name || name != read_word(walk->target, walk->thread->bias + python->code_type +
							     python->layout.type_name))
		return false;
	space->code_type = type;
	return true;
}

bool read_code(const struct cpython_walk *walk, __u64 address)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	if (address && address == space->code_address)
		return true;
	space->code_address = address;
	return read_object(walk->target, &space->code_object, layout->code_size, address) &&
	       is_code_type(walk, field(&space->code_object, layout->object_type));
}

static void meet_code(const struct cpython_walk *walk, struct met_code *met)
{
	struct sent_code *code = &met->code;
	int sent;

	if (code_version(walk) && find_alias(code_alias(walk), code))
		return;
	code->id = code_identity(walk);
	sent = code->id ? code_was_sent(code->id) : CODE_SENT;
	if (!sent && !(describe_site(walk) && describe_code(walk, code->id)))
		code->id = 0;
	code->site = sent ? (__u8)sent : walk->space->code.site;
	if (code->id && code_version(walk))
		note_alias(code_alias(walk), code->id);
}

__u64 name_code(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__u64 key = hash_mix(hash_mix(0, walk->thread->walk_number), space->code_address);
	struct met_code *met = &space->met[at_most(key % MET_CODE, MET_CODE - 1)];
	const struct label_tables *tables = label_tables();

	if (met->key != key) {
		met->key = key;
		meet_code(walk, met);
	}
	space->noted.has_gap |= !met->code.id;
	if (met->code.site != NO_SITE && tables)
		note_frame(&space->noted, &tables->rules, space->root, met->code.site);
	return met->code.id;
}
