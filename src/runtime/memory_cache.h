/*
 * A running interpreter's memory, for the time of one query.
 *
 * Nothing there holds still, and none of it can be trusted. A read that fails gives zeros. Whatever
 * is to be shown is read again after memory_cache_refresh(), and kept only if it came out the same.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A system call costs more than copying a line, and a line never reaches into another page. */
#define MEMORY_LINE_SIZE 1024
#define MEMORY_LINES 61

/* In small reads. */
#define THREAD_NAMES_BUDGET (UINT64_C(1) << 23)
#define SUSPENDED_BUDGET (UINT64_C(1) << 26)

/* For a query that goes all over a heap. A zeroed one is empty. */
#define KEPT_PAGE_SIZE 4096
#define KEPT_PAGES 4093

struct kept_pages {
	uint64_t starts[KEPT_PAGES];
	uint8_t bytes[KEPT_PAGES][KEPT_PAGE_SIZE];
};

struct memory_cache {
	/* proc_read_memory(), unless a test replaces it. It may block for ever. */
	int (*read)(pid_t tid, uint64_t address, void *out, size_t size);
	pid_t tid;
	int file; /* unless it is negative, proc_read_memory_file() reads this instead */
	uint64_t budget;
	uint64_t failures; /* how many reads have failed */

	struct kept_pages *pages; /* borrowed; if it is set, it takes the place of the lines */
	uint64_t line_starts[MEMORY_LINES]; /* 0 for none */
	uint8_t lines[MEMORY_LINES][MEMORY_LINE_SIZE];
};

/*
 * To read through any of a process's threads. After `budget` small reads every read fails: that
 * bounds the work, whatever the memory holds.
 */
void memory_cache_init(struct memory_cache *memory, pid_t tid, uint64_t budget);

/* Makes the reads that follow see the memory anew. */
void memory_cache_refresh(struct memory_cache *memory);

/* Reads all of it, or fills `out` with zeros and returns false. */
bool memory_cache_read(struct memory_cache *memory, void *out, size_t size, uint64_t address);

/* Reads whole lines past the cache, in one go. */
bool memory_cache_read_lines(struct memory_cache *memory, void *out, size_t size, uint64_t address);

/* Reads past the cache and the budget. Returns 0 or a negative errno. */
int memory_cache_copy(const struct memory_cache *memory, uint64_t address, void *out, size_t size);
