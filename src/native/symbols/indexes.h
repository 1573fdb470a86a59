/*
 * The indexes of the files that keep coming up in profiles. One serves all copies of a file, as in
 * the containers of an image, and outlasts them, for a program that runs now and then.
 */
#pragma once

#include "native/symbols/lookup.h"
#include "native/symbols/name_index.h"

/* A zeroed one is empty. */
struct indexes {
	struct indexed_file *table;
	size_t bytes;
	uint64_t seed; /* of digests, so that nobody can aim at one */

	uint64_t profiles;	   /* that have begun */
	struct interner build_ids; /* of the files that have been read */
	uint32_t old_build_ids;	   /* how many of those came up before this profile */
};

void indexes_clear(struct indexes *indexes);

void indexes_begin_profile(struct indexes *indexes);

/* The source's index, or NULL. Each time that its file comes up, this keeps the index in use. */
const struct name_index *indexes_find(struct indexes *indexes, const struct symbol_source *source);

/*
 * For a source that has no index, and is about to be read. If one is likely to pay, gives it that
 * of a copy, or else has the helper make one. Otherwise NULL.
 */
const struct name_index *indexes_obtain(struct indexes *indexes, struct symbol_source *source,
					struct helper **helper);
