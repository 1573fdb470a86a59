/* The types that one reading of a heap has met. Each is read once. */
#pragma once

#include "base/interner.h"
#include "runtime/cpython/object.h"

#define MAX_TYPES 100000

/* The two words of a managed dictionary and list of weak references. */
#define PREHEADER_SIZE 16

/* A field that holds an object: a slot, or one that a type written in C has given a name. */
struct member {
	uint64_t offset;
	char *name;
};

struct type {
	uint32_t number; /* from 0, as they were met */
	char *name;	 /* printable, and with its module unless it is built in */
	enum object_kind kind;
	uint64_t flags, basic_size;
	uint64_t prefix;	      /* how many bytes of an object's block lie before it */
	ARRAY(struct member) members; /* its bases' too */
};

/* Starts with the target, and otherwise zeroed. */
struct types {
	struct target *target;
	struct interner addresses; /* numbered like `all` */
	ARRAY(struct type *) all;
	uint64_t refused; /* look-ups, for want of room */
};

void types_clear(struct types *types);

/* NULL if there is no type at the address, which may be any number. */
const struct type *types_get(struct types *types, uint64_t address);
