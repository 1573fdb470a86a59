/*
 * A running interpreter's memory, seen from outside.
 *
 * Nothing there holds still, and none of it can be trusted. A read that fails gives zeros, and
 * address 0 is of no type, so a chain of reads needs one check, at its end. Whatever is to be shown
 * is read again after remote_refresh(), and kept only if it came out the same.
 */
#pragma once

#include "runtime/cpython/object_layout.h"

/* The names that are looked up in dictionaries. */
enum key {
	KEY_THREADING,
	KEY_ACTIVE,
	KEY_NAME,
	KEY_OLD_NAME,
	KEY_ASYNCIO_TASKS,
	KEY_ALL_TASKS,
	KEY_SCHEDULED_TASKS,
	KEY_DATA,
	KEY_RUNNING_LOOP,
	KEY_LOOP,
	KEY_CORO,
	KEY_FUT_WAITER,
	KEY_CHILDREN,
	KEY_TASKS,
	KEY_COUNT,
};

/* Where among its dictionary's entries each key was last found. Any value is safe. */
struct key_hints {
	uint32_t index[KEY_COUNT];
};

/* An interpreter as one process has loaded it. A plain value, so any thread may have a copy. */
struct cpython_process {
	const struct object_build *build;
	struct cpython_layout core;
	uint64_t interpreters; /* the head of their list */
	struct key_hints hints;
};

struct remote_memory {
	/* Copies all of it, or returns a negative errno. It may block for ever. */
	int (*read)(void *context, uint64_t address, void *out, size_t size);
	void *context;
};

/* A `read` whose context points to the ID of one of the process's threads. */
int remote_read_process(void *tid, uint64_t address, void *out, size_t size);

struct remote {
	struct cpython_process *runtime;
	const struct cpython_layout *core;
	struct object_layout layout;
	uint64_t failures; /* how many reads have failed */

	struct remote_cache *cache;
};

/* False if its objects can't be read. The bias is that of the interpreter's file. */
bool cpython_process_init(struct cpython_process *runtime, const struct interpreter *interpreter,
			  uint64_t bias);

/*
 * For one visit, which keeps the runtime's hints up to date. After `budget` words every read fails:
 * that bounds the work, whatever the memory holds.
 */
struct remote *remote_new(struct cpython_process *runtime, const struct remote_memory *memory,
			  uint64_t budget);
void remote_free(struct remote *remote);
DEFINE_CLEANUP(struct remote *, remote_free);

/* Makes the reads that follow see the memory anew. */
void remote_refresh(struct remote *remote);

bool remote_exhausted(const struct remote *remote);

bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size);
uint64_t remote_word(struct remote *remote, uint64_t address);
uint32_t remote_u32(struct remote *remote, uint64_t address);
uint8_t remote_byte(struct remote *remote, uint64_t address);

/* An object that a frame refers to. From 3.14 the low bits say how the reference is counted. */
uint64_t remote_reference(struct remote *remote, uint64_t address);

/* A note on a type that lasts for this visit. It is 0 until set, and may be forgotten. */
uint8_t *remote_type_note(struct remote *remote, uint64_t type);

#define MAX_INTERPRETERS 256

/* The states of the process's interpreters, the main one last. Returns how many. */
size_t remote_interpreters(struct remote *remote, uint64_t states[static MAX_INTERPRETERS]);
