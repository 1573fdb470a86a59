#include "elf/blocks.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

#define BLOCK_SIZE KIB(8)
#define BLOCK_COUNT 128
#define LONGEST_KEPT_READ KIB(16)

struct block {
	uint64_t source, start;
	uint64_t used_at;
	uint8_t *bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block blocks[BLOCK_COUNT];
static uint64_t uses;

static bool copy_known(uint64_t source, uint64_t start, size_t skip, void *out, size_t size)
{
	struct block *block = blocks;

	pthread_mutex_lock(&lock);
	while (block < blocks + BLOCK_COUNT && (block->source != source || block->start != start))
		block++;
	if (block < blocks + BLOCK_COUNT) {
		block->used_at = ++uses;
		memcpy(out, block->bytes + skip, size);
	}
	pthread_mutex_unlock(&lock);
	return block < blocks + BLOCK_COUNT;
}

static void keep(uint64_t source, uint64_t start, uint8_t *bytes)
{
	struct block *oldest = blocks;

	pthread_mutex_lock(&lock);
	for (struct block *block = blocks; block < blocks + BLOCK_COUNT; block++)
		if (block->used_at < oldest->used_at)
			oldest = block;
	free(oldest->bytes);
	*oldest = (struct block){source, start, ++uses, bytes};
	pthread_mutex_unlock(&lock);
}

static bool read_part(const struct block_source *source, uint64_t offset, void *out, size_t size)
{
	uint64_t skip = offset % BLOCK_SIZE, start = offset - skip;
	autofree uint8_t *bytes = NULL;

	if (copy_known(source->id, start, skip, out, size))
		return true;
	bytes = xmalloc(BLOCK_SIZE);
	if (!source->fetch(source->context, start, bytes, MIN(BLOCK_SIZE, source->size - start)))
		return false;
	memcpy(out, bytes + skip, size);
	keep(source->id, start, TAKE_PTR(bytes));
	return true;
}

bool blocks_read(const struct block_source *source, uint64_t offset, void *out, size_t size)
{
	if (size > LONGEST_KEPT_READ)
		return source->fetch(source->context, offset, out, size);
	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, BLOCK_SIZE - (offset + done) % BLOCK_SIZE);
		if (!read_part(source, offset + done, (uint8_t *)out + done, part))
			return false;
	}
	return true;
}
