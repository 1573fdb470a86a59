/* The labels that say where samples are from. Each protocol has its own names for brood's. */
#pragma once

#include "profile/profile.h"

#include "base/array.h"

/* With brood's own and the server's, that stays below the 30 that Pyroscope allows a series. */
#define MAX_USER_TAGS 16
#define MAX_TAG_SIZE 1024

enum tag_naming {
	NAMING_PYROSCOPE,
	NAMING_OTLP,
	NAMING_COUNT,
};

struct tag {
	char *name, *value;
};

typedef ARRAY(struct tag) tag_list;

void tags_clear(tag_list *tags);
tag_list tags_copy(const tag_list *tags);

/* New text, with a line `NAME=VALUE` for each. */
char *tags_join(const tag_list *tags);

/* Adds `NAME=VALUE`, or replaces NAME's value. Returns NULL, or what the text should have been. */
const char *tags_add(tag_list *tags, const char *text);

/* Adds those that aren't there by any of their names. False if some don't fit. */
bool tags_add_missing(tag_list *tags, const tag_list *others);

#define KEY_BIT(key) (1U << (key))

/* The keys of those of a sample's labels that its tags follow from, as bits. */
unsigned tags_source_keys(const struct profile *profile, labels_id labels);

/* The tags for labels of just those keys, sorted by name. The user's replace brood's own. */
tag_list tags_for(const struct profile *profile, labels_id source, const tag_list *users,
		  enum tag_naming naming);
