/* A running interpreter's dictionaries, attributes, lists and sets. */
#pragma once

#include "base/addresses.h"
#include "runtime/cpython/object.h"

/* A container with more slots than this counts as unreadable. */
#define MAX_SLOTS (UINT64_C(1) << 21)

typedef address_list object_list;

/* A dictionary's entries, as they were when it was opened. */
struct entries {
	uint64_t first, count, size;
	bool hashed;
	uint64_t values; /* if they are kept apart from the keys */
};

/* The value is 0 in an entry that is not in use, the hash wherever none is kept. */
struct entry {
	uint64_t hash, key, value;
};

/* False if it is no dictionary. */
bool dict_open(struct remote *remote, uint64_t dict, struct entries *ret);
struct entry dict_entry(struct remote *remote, const struct entries *entries, uint64_t index);

/* These give 0 if there is no such thing. An attribute is one of the object's own. */
uint64_t dict_get(struct remote *remote, uint64_t dict, enum key key);
uint64_t object_attribute(struct remote *remote, uint64_t object, enum key key);
uint64_t interpreter_module(struct remote *remote, uint64_t interpreter, enum key key);

/* Appends what a list or a set holds. False if it is neither, or can't be read to its end. */
bool container_items(struct remote *remote, uint64_t container, object_list *items);
