/* A segment is cut into slices. Some in a row make a page, which has blocks of one size. */
#include <sys/param.h>

#include "base/units.h"
#include "runtime/cpython/heap/allocator.h"
#include "runtime/cpython/heap/types.h"

#define SEGMENT_SIZE MIB(32)
#define SLICE_SIZE KIB(64)
#define LARGEST_SHARED_PAGE KIB(512) /* a larger one is a single block */
#define THREAD_FREE_FLAGS UINT64_C(3)
#define TAG_MASK 0xf

/* CPython has a heap for each, and a page has its heap's tag. */
enum tag {
	TAG_NO_OBJECTS,
	TAG_UNCOLLECTED,
	TAG_COLLECTED,
	TAG_WITH_PREHEADER,
};

/* Small blocks start a little way into their page, for the sake of the caches. */
static uint64_t first_offset(uint64_t block_size)
{
	return block_size <= 64 ? 3 * block_size : block_size <= 512 ? block_size : 0;
}

static void add_page(struct target *target, uint64_t page, struct span memory, run_list *runs)
{
	const struct cpython_heap_layout *heap = &target->process->build.heap;
	enum tag tag = read_byte(target, page + heap->page_tag_bit / 8) >> heap->page_tag_bit % 8 &
		       TAG_MASK;
	uint64_t block_size = read_u32(target, page + heap->page_block_size);
	uint64_t count = read_narrow(target, page + heap->page_capacity, sizeof(uint16_t));
	uint64_t prefix = tag == TAG_WITH_PREHEADER ? PREHEADER_SIZE : 0;
	uint64_t size = memory.end - memory.start;

	if (tag == TAG_NO_OBJECTS || !block_size || block_size % WORD || !count ||
	    !read_u32(target, page + heap->page_used) ||
	    first_offset(block_size) + count * block_size > size ||
	    (count > 1 && size > LARGEST_SHARED_PAGE))
		return;
	array_push(runs, (struct run){
				 .first = memory.start + first_offset(block_size),
				 .block_size = size > LARGEST_SHARED_PAGE ? size : block_size,
				 .count = count,
				 .free_lists = {read_word(target, page + heap->page_free),
						read_word(target, page + heap->page_local_free),
						read_word(target, page + heap->page_thread_free) &
							~THREAD_FREE_FLAGS},
				 .least_prefix = prefix,
				 .most_prefix = prefix,
			 });
}

/* A segment for one huge block is as long as that needs, with the same table of slices. */
static void list_runs(struct target *target, uint64_t segment, uint64_t usual_size, run_list *runs)
{
	const struct cpython_heap_layout *heap = &target->process->build.heap;
	uint64_t size = read_word(target, segment + heap->segment_bytes);
	uint64_t total = size / SLICE_SIZE;

	if (size % SLICE_SIZE || total != read_word(target, segment + heap->segment_slice_count))
		return;
	for (uint64_t slice = 0, count; slice < MIN(size, usual_size) / SLICE_SIZE;
	     slice += count) {
		uint64_t page = segment + heap->segment_slices + slice * heap->slice_size;
		uint64_t start = segment + slice * SLICE_SIZE;

		/* A slice that has just become part of another page has no count. */
		count = read_u32(target, page + heap->page_slice_count) ?: 1;
		if (count <= total - slice)
			add_page(target, page, (struct span){start, start + count * SLICE_SIZE},
				 runs);
	}
}

const struct allocator mimalloc = {SEGMENT_SIZE, list_runs};
