/* What an object refers to. Only its type's own code knows all of that, and brood runs none. */
#pragma once

#include "runtime/cpython/dict.h"
#include "runtime/cpython/heap/types.h"

#define MAX_NAMES 16384 /* of one module, class or instance */

struct reference {
	uint64_t object;
	enum {
		AS_ATTRIBUTE, /* with a `name` */
		AS_VARIABLE,  /* of a function, with a `name` */
		AS_MEMBER,    /* with a `member` */
		AS_ITEM,
		AS_FIELD, /* one without a name, in a type that is written in C */
	} role;
	uint64_t name; /* a string */
	const char *member;
};

typedef ARRAY(struct reference) reference_list;

/* Each of these appends. The first returns how many names are beyond MAX_NAMES. */
uint64_t references_as_attributes(struct target *target, struct dict_entries names,
				  reference_list *list);
void references_in_frame(struct target *target, uint64_t frame, reference_list *list);

/* Its slots and other fields with names; of a function, its closure and its defaults. */
void references_as_members(struct target *target, uint64_t object, const struct type *type,
			   reference_list *list);

/* Up to `most` of a container's first items. */
void references_as_items(struct target *target, uint64_t container, size_t most,
			 reference_list *list);

/* Its class, and each of its words. Any of those may be padding, with an old address in it. */
void references_in_fields(struct target *target, uint64_t object, const struct type *type,
			  reference_list *list);

/* False if it is no container. */
bool container_length(struct target *target, uint64_t object, const struct type *type,
		      uint64_t *ret);

/* The frame that it is, or that it has as a generator, or 0. */
uint64_t object_frame(struct target *target, uint64_t object, const struct type *type);
