/* The parts of files that were read lately, since each read is a round trip to a helper. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block_source {
	uint64_t id; /* not 0, and never that of other contents */
	uint64_t size;
	bool (*fetch)(const void *context, uint64_t offset, void *out, size_t size);
	const void *context;
};

/* The range must lie within the source. For any thread. */
bool blocks_read(const struct block_source *source, uint64_t offset, void *out, size_t size);
