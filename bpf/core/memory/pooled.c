/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A pooled page is soon freed in part and filled by others, so its first touch says little. */
#include "core/memory/pages.h"

#define THREAD_HEAP_BYTES (64 << 20) /* glibc reserves so much for each, aligned to that */

/* glibc's heap_info. The arena follows that of its first heap. */
struct thread_heap {
	__u64 arena, previous, size, writable_size;
};

static bool is_in_main_heap(struct task_struct *task, __u64 address)
{
	return range_holds((struct page_range){task->mm->start_brk, task->mm->brk}, address);
}

static bool is_in_thread_heap(const struct target *target, __u64 address)
{
	__u64 offset = address % THREAD_HEAP_BYTES;
	struct thread_heap heap;

	read_memory(target, &heap, sizeof(heap), address - offset);
	return heap.arena && heap.arena % THREAD_HEAP_BYTES < BASE_PAGE_SIZE &&
	       offset < heap.writable_size && heap.size <= heap.writable_size &&
	       heap.writable_size <= THREAD_HEAP_BYTES && heap.writable_size % BASE_PAGE_SIZE == 0;
}

bool is_pooled(const struct target *target, struct task_struct *task,
	       const struct sample_space *space, __u64 address)
{
	if (is_in_main_heap(task, address))
		return true;
	if (space->record.flags & SAMPLE_INTERPRETER &&
	    runtime_pools(target, &space->build, address))
		return true;
	return is_in_thread_heap(target, address);
}
