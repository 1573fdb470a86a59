/*
 * What every address of a file is called, in a few bytes for each line of source. It is kept in
 * compressed blocks, and a look-up unpacks only those that it needs.
 */
#pragma once

#include "native/symbols/names.h"

struct index_block {
	uint64_t start;	       /* of its addresses, which reach to the next block's */
	uint32_t offset, size; /* in `packed` */
	uint64_t unpacked_size;
};

/* A zeroed one is empty. */
struct name_index {
	ARRAY(struct index_block) blocks;
	struct message packed;
	uint64_t end; /* it knows the addresses below this one */
};

void name_index_clear(struct name_index *index);

/* The bytes of memory in use. */
size_t name_index_size(const struct name_index *index);

/* Takes the addresses that it knows out of a sorted list, and adds their entries to `names`. */
void name_index_look_up(const struct name_index *index, address_list *addresses,
			struct names *names);

/* For passing an index from one process to another. */
void name_index_write(const struct name_index *index, struct message *out);
struct name_index name_index_read(struct cursor bytes);

/* Fills an empty index. */
struct index_builder;

struct index_builder *index_builder_new(struct name_index *index);

/* These frames, outermost first, hold from `start` until the next call's. The first is at 0. */
void index_builder_add(struct index_builder *builder, uint64_t start, const struct names *frames);

/* Says where the last frames end, and frees the builder. */
void index_builder_finish(struct index_builder *builder, uint64_t end);
