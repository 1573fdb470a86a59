/* A made-up process's memory, and a budget that is a plain count of reads. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/memory.h"

#define MEMORY_START 0x10000

/* The linker gives the walkers these in place of the daemon's. */
typeof(read_memory) __wrap_read_memory;
typeof(out_of_budget) __wrap_out_of_budget;

/* Each walk starts with none made. */
static struct {
	size_t made, allowed;
} reads = {.allowed = SIZE_MAX};

static inline bool read_mock(const uint8_t *memory, size_t memory_size, void *out, __u32 size,
			     __u64 address)
{
	uint64_t offset = address - MEMORY_START;
	bool inside = offset <= memory_size && size <= memory_size - offset;

	reads.made++;
	if (inside)
		memcpy(out, memory + offset, size);
	else
		memset(out, 0, size);
	return inside;
}

bool __wrap_out_of_budget(const struct target *target)
{
	(void)target;
	return reads.made > reads.allowed;
}
