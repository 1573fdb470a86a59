/* A pool has a header, and then blocks of one size, which it hands out from its start on. */
#include "base/units.h"
#include "runtime/cpython/heap/allocator.h"
#include "runtime/cpython/heap/types.h"

#define SIZE_STEP 16
#define SIZE_CLASSES 32

/* It is the same in every version, though no header has it before 3.12. */
struct pool_header {
	uint32_t used, padding;
	uint64_t free_list, next, previous;
	uint32_t arena, size_class;
	uint32_t next_offset, last_offset; /* of the first block never handed out; of any block */
};

static void list_runs(struct target *target, uint64_t address, uint64_t pool_size, run_list *runs)
{
	struct pool_header pool;
	uint64_t block_size, handed_out;

	read_memory(target, &pool, sizeof(pool), address);
	block_size = (pool.size_class + UINT64_C(1)) * SIZE_STEP;
	handed_out = pool.next_offset - sizeof(pool);
	if (!pool.used || pool.size_class >= SIZE_CLASSES ||
	    pool.last_offset != pool_size - block_size || handed_out > pool_size - sizeof(pool) ||
	    handed_out % block_size || pool.used > handed_out / block_size)
		return;
	array_push(runs, (struct run){
				 .first = address + sizeof(pool),
				 .block_size = block_size,
				 .count = handed_out / block_size,
				 .free_lists = {pool.free_list},
				 .most_prefix = target->process->build.heap.collector_head +
						PREHEADER_SIZE,
			 });
}

const struct allocator pymalloc_small_pools = {KIB(4), list_runs};
const struct allocator pymalloc_large_pools = {KIB(16), list_runs};
