/*
 * An option is a row in the table of its topic, and sets a field of that topic's settings. The
 * tables drive parsing, help, the manual, completion and the configuration file.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/string_list.h"

enum option_type {
	OPTION_NO_FIELD, /* a switch that is looked up by its name */
	OPTION_SWITCH,
	OPTION_NUMBER,
	OPTION_DURATION,
	OPTION_TEXT,
	OPTION_LIST,
	OPTION_CUSTOM,
	OPTION_AMOUNT,	 /* custom, and its blanks don't matter */
	OPTION_KEYWORDS, /* custom, and neither its blanks nor its capitals matter */
};

/* Why a command may take a topic, but not all of it. */
enum option_need {
	NEEDS_LIVE_PROCESSES = 1 << 0,
	NEEDS_TIME = 1 << 1, /* rather than one moment */
};

struct option_spec {
	const char *name; /* NULL ends a table */
	char letter;
	const char *value; /* its name in the help; NULL for a switch */
	const char *help;
	enum option_need needs;

	enum option_type type;
	size_t offset;
	uint64_t least, most;
	const char *expected; /* completes "It takes ..." */

	/* For the custom types. Returns NULL, or what the value should have been. */
	const char *(*parse)(void *field, const char *value);

	/* Takes the place of the type's way to tidy a value. */
	char *(*tidy)(const char *value);

	/* How the value was understood, as new text, where it could mean something else. */
	char *(*describe)(const void *field);
};

/* The offset of a member of `struct tag`. It doesn't compile unless the member has this type. */
#define FIELD(tag, member, type) \
	_Generic(((struct tag *)NULL)->member, type : offsetof(struct tag, member))

#define SWITCH(tag, member) .type = OPTION_SWITCH, .offset = FIELD(tag, member, bool)
#define NUMBER(tag, member, from, to, words)                                            \
	.type = OPTION_NUMBER, .offset = FIELD(tag, member, uint64_t), .least = (from), \
	.most = (to), .expected = (words)
#define DURATION(tag, member, from, to, words)                                            \
	.type = OPTION_DURATION, .offset = FIELD(tag, member, uint64_t), .least = (from), \
	.most = (to), .expected = (words), .describe = option_describe_duration

/* These borrow the value, and refuse an empty one. A list gets an item each time. */
#define PATH(tag, member, words)                                                              \
	.type = OPTION_TEXT, .offset = FIELD(tag, member, const char *), .expected = (words), \
	.describe = option_describe_path
#define LIST(tag, member, words) \
	.type = OPTION_LIST, .offset = FIELD(tag, member, string_list), .expected = (words)

#define CUSTOM(tag, member, function) \
	.type = OPTION_CUSTOM, .offset = offsetof(struct tag, member), .parse = (function)

/* The functions of these are given a tidied copy of the value, which they can't keep. */
#define AMOUNT(tag, member, function) \
	.type = OPTION_AMOUNT, .offset = offsetof(struct tag, member), .parse = (function)
#define KEYWORDS(tag, member, function) \
	.type = OPTION_KEYWORDS, .offset = offsetof(struct tag, member), .parse = (function)

/* For one that sets several fields: its functions are given the whole of the topic's settings. */
#define KEYWORDS_WHOLE(function) .type = OPTION_KEYWORDS, .parse = (function)

/* A switch takes "yes" or "no". Returns NULL, or what the value should have been. */
const char *option_set(const struct option_spec *spec, void *field, const char *value);

/* New text: the value as option_set() understands it. `HTML, svg,` gives `html,svg`. */
char *option_tidy(const struct option_spec *spec, const char *value);

/* `5`, `0.5` or `2 %`, from 0 to `most`. */
bool option_parse_percent(const char *value, double most, double *percent);

/* What a refused time or amount should have been: `expected`, unless it has two meanings. */
const char *option_name_ambiguity(const char *value, const char *expected);

char *option_describe_duration(const void *field);
char *option_describe_path(const void *field);
