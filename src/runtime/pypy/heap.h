/*
 * The objects of a running PyPy. Address 0 is of no type and its fields are 0, so a chain of reads
 * needs one check, at its end.
 */
#pragma once

#include "base/addresses.h"
#include "pypy.h"
#include "runtime/memory_cache.h"
#include "runtime/pypy/heap_layout.h"

#define MAX_PLACE_HINTS 12
#define MAP_MEMOS 61

/* A PyPy as one process has loaded it. A plain value, so any thread may have a copy. */
struct pypy_process {
	struct pypy build;
	struct heap_layout layout;
	uint64_t bias;
	pid_t own_pid; /* its PID as it sees it, or 0 until that is needed */

	/* Where among its dictionary's entries each key was last found. Any value is safe. */
	struct place_hint {
		uint32_t key_hash, index;
	} hints[MAX_PLACE_HINTS];
};

/* Where the instances with one map have one attribute. */
struct map_memo {
	uint64_t map;
	const char *name;

	uint64_t link;	/* of the map, or 0 if it has no such attribute */
	uint64_t index; /* among the values */
	uint64_t value_count;
	bool is_devolved; /* then the link is that of the dictionary */
};

struct heap {
	struct pypy_process *process;
	struct map_memo memos[MAP_MEMOS];
	struct memory_cache memory;
};

/* For one query, which keeps the process's hints up to date. The caller frees it. */
struct heap *heap_new(struct pypy_process *process, pid_t tid, uint64_t budget);

uint64_t heap_word(struct heap *heap, uint64_t address);

/* Where an object is now, if the collector has just moved it. */
uint64_t heap_object(struct heap *heap, uint64_t object);

/* The same for the one that the word at this address refers to. */
uint64_t heap_reference(struct heap *heap, uint64_t address);

enum heap_type heap_type(struct heap *heap, uint64_t object);

/* What a field refers to, or 0 unless the object is of this type. */
uint64_t heap_get(struct heap *heap, uint64_t object, enum heap_type type, enum heap_field field);

/* An item of an array of references, or 0 past its end. */
uint64_t heap_item(struct heap *heap, uint64_t array, uint64_t index);

/* A string's first MAX_NAME_LENGTH characters, or NULL. The caller frees it. */
char *heap_text(struct heap *heap, uint64_t object);

/* 0 unless it is an int that fits a word. */
uint64_t heap_number(struct heap *heap, uint64_t object);

/* Of an instance, or of a threading.local's dictionary. The name must outlast the heap. */
uint64_t heap_attribute(struct heap *heap, uint64_t object, const char *name);
uint64_t heap_number_attribute(struct heap *heap, uint64_t object, const char *name);

/* A global of a module in sys.modules. */
uint64_t heap_global(struct heap *heap, const char *module, const char *name);

/* Each starts with a word for its key and, but for a set's, one for its value. */
struct entries {
	uint64_t first, size, count;
};

/* Of an RPython dictionary; none if it is no such thing. A deleted key leaves a dummy or a 0. */
struct entries heap_table(struct heap *heap, uint64_t table);

/* The same for a dict, a set or a list. */
struct entries heap_entries(struct heap *heap, uint64_t object);

#define each_entry(entry, entries, heap)                                     \
	for (uint64_t entry = (entries).first;                               \
	     (entry) < (entries).first + (entries).count * (entries).size && \
	     (heap)->memory.budget;                                          \
	     (entry) += (entries).size)
