/* A made-up process's memory, and a budget that is a plain count of reads. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "runtime/code.h"
#include "runtimes/walker.h"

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

/* As bpf/core/send.c does, but straight into the daemon's table. */
static inline bool send_mock(const struct target *target, struct code_table *table,
			     struct code_description *code, struct copy_space *space)
{
	autoarray ARRAY(uint8_t) bytes = {.count = sizeof(code->record)};

	memset(space, 0xaa, sizeof(*space));
	code->record.type = RECORD_CODE;
	for (int i = 0; i < CODE_PART_COUNT; i++) {
		struct extent part = code->parts[i];

		array_reserve(&bytes, part.size);
		if (part.size && (__wrap_out_of_budget(target) ||
				  !__wrap_read_memory(target, bytes.items + bytes.count, part.size,
						      part.address)))
			return false;
		bytes.count += code->record.size[i] = part.size;
	}
	memcpy(bytes.items, &code->record, sizeof(code->record));
	return code_table_add(table, cursor_of(bytes.items, bytes.count));
}
