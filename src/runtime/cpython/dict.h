/* A running interpreter's dictionaries, and the attributes and modules that they hold. */
#pragma once

#include "runtime/cpython/object.h"

/* A dictionary's entries, as they were when it was opened. */
struct dict_entries {
	uint64_t first, count, size;
	bool hashed;
	uint64_t values; /* if they are kept apart from the keys */
};

/* The value is 0 in an entry that is not in use, the hash wherever none is kept. */
struct dict_entry {
	uint64_t hash, key, value;
};

/* An object's own. */
struct attributes {
	struct dict_entries entries;
	uint64_t dict; /* 0 while the object does without one */
};

/* These are zeroed if there are none. The count may be anything. */
struct dict_entries dict_entries(struct target *target, uint64_t dict);
struct attributes object_attributes(struct target *target, uint64_t object);

/* False if it is no dictionary, or has more than MAX_SLOTS. */
bool dict_open(struct target *target, uint64_t dict, struct dict_entries *ret);
struct dict_entry dict_entry(struct target *target, const struct dict_entries *entries,
			     uint64_t index);

/*
 * These give 0 if there is no such thing. An attribute is one of the object's own. The key is a
 * literal, by whose address the process's hints know it.
 */
uint64_t dict_get(struct target *target, uint64_t dict, const char *key);
uint64_t object_attribute(struct target *target, uint64_t object, const char *key);
uint64_t interpreter_module(struct target *target, uint64_t interpreter, const char *key);
