/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the files of the reader of labels know of each other. */
#pragma once

#include "runtimes/cpython/labels/reader.h"

#define WORD_SIZE sizeof(__u64)

/* The first are those of enum cpython_type. A subclass is of its base's kind. */
enum value_kind {
	VALUE_NONE = CPYTHON_TYPE_COUNT,
	VALUE_STR,
	VALUE_INT,
	VALUE_TUPLE,
	VALUE_LIST,
	VALUE_DICT,
	VALUE_OTHER,
};

/*
 * BPF allows few calls within calls, so a step that needs another loop, or a look at another
 * object, takes another turn. A turn gives one of these, or an enum finding_kind that ends the
 * rule.
 */
enum {
	TURN_AGAIN = FOUND_UNREAD + 1,
	TURN_NEXT,	  /* to the next step, with the space's `object` */
	TURN_HANDED_OVER, /* there are new noted frames */
};

static inline struct label_tables *tables_of(const struct label_reader *reader)
{
	return label_tables_for(reader->target);
}

static inline const struct rule_step *step_at_hand(const struct label_reader *reader)
{
	return &tables_of(reader)->rules.steps[at_most(reader->space->step, MAX_RULE_STEPS - 1)];
}

static inline struct noted_frame *noted_at(struct noted_frames *noted, __u64 index)
{
	return &noted->frames[at_most(index, MAX_NOTED_FRAMES - 1)];
}

/* Each layer of middleware calls the same function again, and the innermost knows most. */
static inline bool stands_for(const struct label_rules *rules, __u64 site, __u64 other)
{
	return site == other && !rules->sites[at_most(site, MAX_RULE_SITES - 1)].has_mounts;
}

/* Only what is sure to be there is read this way, so a failure puts the rule's result in doubt. */
static inline void fetch(const struct label_reader *reader, void *out, __u32 size, __u64 address)
{
	reader->space->has_failed |= !read_memory(reader->target, out, size, address);
}

/* As with field(), a narrower one is the low end of this. */
__u64 fetch_word(const struct label_reader *reader, __u64 address);

/* Lets that do without a read for the words around an address, as far as they are in its page. */
static inline void come_near(const struct label_reader *reader, __u64 address)
{
	struct near *near = &reader->space->near;

	if (address - near->start < near->size / 2)
		return;
	near->start = (address - at_most(address % BASE_PAGE_SIZE, NEAR_BEFORE)) & -WORD_SIZE;
	near->size = at_most(BASE_PAGE_SIZE - near->start % BASE_PAGE_SIZE, NEAR_SIZE);
	fetch(reader, near->word, at_most(near->size, NEAR_SIZE), near->start);
}

/* Into the space's `copy`. */
static inline const struct object *fetch_object(const struct label_reader *reader, __u64 size,
						__u64 address)
{
	fetch(reader, &reader->space->copy, at_most(size, CPYTHON_OBJECT_MAX), address);
	return &reader->space->copy;
}

/* How many items a tuple or a list has, or a node of a context's trie. */
static inline __u64 fetch_size(const struct label_reader *reader, __u64 object)
{
	return fetch_word(reader, object + reader->python->objects.list_size);
}

static inline int move_to(const struct label_reader *reader, __u64 object)
{
	reader->space->object = object;
	return TURN_NEXT;
}

static inline int again_with(const struct label_reader *reader, __u64 object, __u64 phase)
{
	reader->space->object = object;
	reader->space->phase = phase;
	return TURN_AGAIN;
}

/* A memo has a key's upper half, and below that a number. One that is lost gives 0. */
static inline __u32 recall(const struct label_reader *reader, __u64 key)
{
	__u64 memo = *(volatile __u64 *)&tables_of(reader)->memos[key % LABEL_MEMOS];

	return (memo ^ key) >> 32 ? 0 : memo;
}

/* In a memo, with an index. */
#define IS_AT (1U << 31)

static inline void remember(const struct label_reader *reader, __u64 key, __u32 number)
{
	tables_of(reader)->memos[key % LABEL_MEMOS] = key >> 32 << 32 | number;
}

/* For a memo about something at an address in this process. */
static inline __u64 key_of(const struct label_reader *reader, __u64 address)
{
	return hash_mix(hash_mix(0, reader->space->image), address);
}

/* match.bpf.c, whose functions are global. The verifier walks each of them once. */

int match_site(const struct label_rules *rules, const struct code_names *names);

/* Whether a copy of a string's characters does. */
int starts_with_name(const struct object *copy, const struct rule_name *name);

/* How many characters come before the first such one from `start` on. */
int count_until(const struct characters *text, __u64 start, __u64 character);

/* The word that follows the first such one among so many, or 0. */
__u64 word_after(const struct object *object, __u64 count, __u64 word);

/* names.c */

/* Whether the object is a string with the search's name. */
bool has_name(const struct label_reader *reader, __u64 object);

/* Runs the space's search, from where the one with the same key last found its name. */
bool find_name(const struct label_reader *reader, __u64 key);

/* objects.c */

/* Comes near the space's `object`, and sets its `type` and `kind`. */
void look_at_object(const struct label_reader *reader);

/* Sets the space's `type_key`, and lets type_field() be called. */
void look_at_type(const struct label_reader *reader);
__u64 type_field(const struct label_reader *reader, __u16 offset);

int take_attribute(const struct label_reader *reader);
int take_key(const struct label_reader *reader);
int take_index(const struct label_reader *reader);

/* variables.c. Each looks for the search's name. */

int take_variable(const struct label_reader *reader, __u64 frame);

/* Moves to the cell in the closure of the function at hand. False if it has none of that name. */
bool enter_closure(const struct label_reader *reader);

/* context.c */
int take_context_variable(const struct label_reader *reader);

/* awaited.c */
__u64 coroutine_frame(const struct label_reader *reader, __u64 coroutine);
int take_awaited(const struct label_reader *reader);

/* values.c */

/* The finding that comes next, and whose contents follow it. */
struct finding *next_finding(const struct label_reader *reader);

/* Adds that, of the rule and the step at hand. */
void add_finding(const struct label_reader *reader, enum finding_kind kind);

/* These fill in the contents. */
int take_value(const struct label_reader *reader);
int take_address(const struct label_reader *reader);
int take_prefix(const struct label_reader *reader);
int take_span(const struct label_reader *reader);
