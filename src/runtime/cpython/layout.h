/* Where a CPython build keeps what brood reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cpython.h"
#include "elf/file.h"

struct cpython_version {
	unsigned major, minor;
	bool free_threaded;
};

/* For `brood heap`, from 3.8 on. Offsets in bytes, unless a name or a comment says otherwise. */
struct cpython_heap_layout {
	uint16_t collector_head; /* the size of what lies before an object that can be in a cycle */
	uint16_t flag_preheader; /* of types whose objects have two more words before that */
	uint16_t type_qualified_name, type_members;
	uint16_t member_size, member_type;
	uint16_t dict_length, set_length;
	uint16_t function_globals, function_defaults, function_kw_defaults;

	/* mimalloc's, in free-threaded builds. A page is described by the first of its slices. */
	uint16_t segment_bytes, segment_slice_count, segment_slices, slice_size;
	uint16_t page_slice_count, page_tag_bit, page_capacity, page_used, page_block_size;
	uint16_t page_free, page_local_free, page_thread_free;
};

struct cpython_build {
	struct cpython_version version;
	struct cpython_layout layout;
	struct object_layout objects;
	struct cpython_heap_layout heap;
};

/*
 * Takes the build from the table, corrected by what the file publishes at `runtime` from 3.13 on,
 * and checks it against the file's own code type. Returns what stands in the way, or NULL.
 */
const char *cpython_build_find(const struct elf_file *file, struct cpython_version version,
			       uint64_t runtime, uint64_t code_type, struct cpython_build *ret);

/* Each build as the table has it. False past the last. */
bool cpython_build_at(size_t column, struct cpython_build *ret);
