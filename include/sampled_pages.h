/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Which pages stand for a process's memory: one in each aligned block of its address space. Both
 * sides can tell which, so a page that was sampled as it came can be looked for later.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define BLOCK_SHIFT 19
#define BLOCK_BYTES (1ULL << BLOCK_SHIFT) /* what a sampled page weighs */

struct page_range {
	__u64 start, end;
};

struct page_choice {
	__u32 salt; /* the process's own, so that forked workers don't all err alike */
	__u32 page_size;
};

static inline bool range_holds(struct page_range range, __u64 address)
{
	return address - range.start < range.end - range.start;
}

/* That of the block which the address is in. */
static inline __u64 sampled_page(struct page_choice choice, __u64 address)
{
	__u64 block = address >> BLOCK_SHIFT;
	__u64 hash = (block + ((__u64)choice.salt << 40)) * 0x9e3779b97f4a7c15;

	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
	return block << BLOCK_SHIFT | (hash >> (64 - BLOCK_SHIFT) & -(__u64)choice.page_size);
}

/* A range that goes on past its second block has all of that. */
static inline bool has_sampled_page(struct page_choice choice, struct page_range range)
{
	return range_holds(range, sampled_page(choice, range.start)) ||
	       range_holds(range, sampled_page(choice, range.start + BLOCK_BYTES));
}
