/* Any bytes as a perf map, which is written in two halves. */
#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "native/jit/perftable.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void append(int fd, struct perf_table *table, const uint8_t *data, size_t size)
{
	ssize_t written = write(fd, data, size);

	assert(written == (ssize_t)size);
	perf_table_refresh(table);
	for (uint64_t address = 0; address < 0x100; address += 0x10) {
		const struct perf_function *function = perf_table_find(table, address);

		assert(!function ||
		       (!strchr(function->name, '\n') && !strchr(function->file, '\n')));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("map", 0);
	cleanup(perf_table_freep) struct perf_table *table = perf_table_new(held_fd_of(fd));

	append(fd, table, data, size / 2);
	append(fd, table, data + size / 2, size - size / 2);
	return 0;
}
