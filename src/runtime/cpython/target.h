/*
 * A running interpreter's memory: the daemon's side of the interface that the walker reads through.
 * A read that fails gives zeros, and address 0 is of no type, so a chain of reads needs one check,
 * at its end.
 */
#pragma once

#include <sys/types.h>

#include "base/addresses.h"
#include "runtime/cpython/layout.h"
#include "runtime/memory_cache.h"
#include "runtimes/cpython/decode.h"

#define TARGET_TYPES 127

#define MAX_KEY_HINTS 20 /* further keys share the last, which makes them slow to find */

/* Where among its dictionary's entries each key was last found. Any value is safe. */
struct key_hints {
	const char *keys[MAX_KEY_HINTS]; /* in the order of their first use */
	uint32_t indices[MAX_KEY_HINTS];
};

/* An interpreter as one process has loaded it. A plain value, so any thread may have a copy. */
struct cpython_process {
	struct cpython_build build;
	uint64_t interpreters;			  /* the head of their list */
	uint64_t runtime, runtime_slot;		  /* as in struct cpython */
	uint64_t types[CPYTHON_TYPE_COUNT], none; /* likewise */
	pid_t own_pid; /* its PID as it sees it, or 0 until that is needed */
	struct key_hints hints;
};

struct target {
	struct cpython_process *process;
	const struct cpython_layout *layout;
	const struct object_layout *objects;
	struct label_reading *labels; /* see labels.h; or NULL */
	struct greenlets *greenlets;  /* NULL unless they are being read */

	uint64_t types[TARGET_TYPES]; /* object_kind() remembers these types' kinds */
	uint8_t kinds[TARGET_TYPES];
	struct memory_cache memory;
};

/* For one query, which keeps the process's hints up to date. The caller frees it. */
struct target *target_new(struct cpython_process *process, pid_t tid, uint64_t budget);

/* An unsigned number of up to 8 bytes. */
uint64_t read_narrow(struct target *target, uint64_t address, uint32_t size);
#define read_u32(target, address) ((uint32_t)read_narrow(target, address, 4))
#define read_byte(target, address) ((uint8_t)read_narrow(target, address, 1))

/* The first 60 bytes of a C string, as new printable text. */
char *read_c_name(struct target *target, uint64_t address);

/* The object that a slot of a frame refers to. */
uint64_t read_reference(struct target *target, uint64_t address);

/*
 * Fills an empty list with the nodes from `node` on, each of which points to the next at that
 * offset. Stops before `end`, at a null pointer or with `most` of them, and returns where.
 */
uint64_t read_linked_list(struct target *target, uint64_t node, uint16_t next, uint64_t end,
			  size_t most, address_list *nodes);

/* Fills an empty list with the states of the process's interpreters, the main one last. */
void read_interpreters(struct target *target, address_list *states);

/* The same with those of all their threads. */
void read_thread_states(struct target *target, address_list *states);
