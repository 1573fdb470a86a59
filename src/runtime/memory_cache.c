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
	memory->pages = NULL;
	memory->budget = budget;
	memory->failures = 0;
	memory_cache_refresh(memory);
}

void memory_cache_refresh(struct memory_cache *memory)
{
	memset(memory->line_starts, 0, sizeof(memory->line_starts));
	if (memory->pages)
		memset(memory->pages->starts, 0, sizeof(memory->pages->starts));
}

int memory_cache_copy(const struct memory_cache *memory, uint64_t address, void *out, size_t size)
{
	return memory->file < 0
		       ? memory->read(memory->tid, address, out, size)
		       : proc_read_memory_file(memory->tid, memory->file, address, out, size);
}

/* Has a slot hold the memory from `start` on, unless it does already. */
static const uint8_t *fill(const struct memory_cache *memory, uint64_t start, uint64_t *held,
			   uint8_t *slot, size_t size)
{
	if (*held != start)
		*held = memory_cache_copy(memory, start, slot, size) < 0 ? 0 : start;
	return *held ? slot : NULL;
}

static const uint8_t *fetch_line(struct memory_cache *memory, uint64_t start)
{
	struct kept_pages *pages = memory->pages;
	size_t slot, within = start % KEPT_PAGE_SIZE;
	const uint8_t *page;

	if (start < LOWEST_ADDRESS || !memory->budget)
		return NULL;
	if (!pages) {
		slot = start / MEMORY_LINE_SIZE % MEMORY_LINES;
		return fill(memory, start, &memory->line_starts[slot], memory->lines[slot],
			    MEMORY_LINE_SIZE);
	}
	slot = start / KEPT_PAGE_SIZE % KEPT_PAGES;
	page = fill(memory, start - within, &pages->starts[slot], pages->bytes[slot],
		    KEPT_PAGE_SIZE);
	return page ? page + within : NULL;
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
	if (memory->budget && memory_cache_copy(memory, address, out, size) == 0)
		return true;
	memory->failures++;
	return false;
}
