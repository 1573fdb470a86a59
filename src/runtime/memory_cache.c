#include "runtime/memory_cache.h"

#include <string.h>
#include <sys/param.h>

#include "proc/proc.h"

#define SMALL_READ 64 /* bytes; a longer one counts as several */

/* The kernel maps nothing below this, so a field of a null pointer needs no system call. */
#define LOWEST_ADDRESS 4096

void memory_cache_init(struct memory_cache *memory, pid_t tid, uint64_t budget)
{
	memory->read = proc_read_memory;
	memory->tid = tid;
	memory->file = -1;
	memory->budget = budget;
	memory->failures = 0;
	memory_cache_refresh(memory);
}

void memory_cache_refresh(struct memory_cache *memory)
{
	memset(memory->line_starts, 0, sizeof(memory->line_starts));
}

static int copy(const struct memory_cache *memory, uint64_t address, void *out, size_t size)
{
	return memory->file < 0
		       ? memory->read(memory->tid, address, out, size)
		       : proc_read_memory_file(memory->tid, memory->file, address, out, size);
}

static const uint8_t *fetch_line(struct memory_cache *memory, uint64_t start)
{
	size_t slot = start / MEMORY_LINE_SIZE % MEMORY_LINES;

	if (start < LOWEST_ADDRESS || !memory->budget)
		return NULL;
	if (memory->line_starts[slot] != start) {
		memory->line_starts[slot] = 0;
		if (copy(memory, start, memory->lines[slot], MEMORY_LINE_SIZE) < 0)
			return NULL;
		memory->line_starts[slot] = start;
	}
	return memory->lines[slot];
}

bool memory_cache_read(struct memory_cache *memory, void *out, size_t size, uint64_t address)
{
	memory->budget -= MIN(memory->budget, howmany(size, SMALL_READ));
	for (size_t done = 0, part; done < size; done += part) {
		size_t within = (address + done) % MEMORY_LINE_SIZE;
		const uint8_t *line = fetch_line(memory, address + done - within);

		if (!line) {
			memset(out, 0, size);
			memory->failures++;
			return false;
		}
		part = MIN(size - done, MEMORY_LINE_SIZE - within);
		memcpy((uint8_t *)out + done, line + within, part);
	}
	return true;
}

bool memory_cache_read_lines(struct memory_cache *memory, void *out, size_t size, uint64_t address)
{
	memory->budget -= MIN(memory->budget, howmany(size, SMALL_READ));
	if (memory->budget && copy(memory, address, out, size) == 0)
		return true;
	memory->failures++;
	return false;
}
