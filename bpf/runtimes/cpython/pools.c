/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/cpython/pools.h"

#define POOL_BYTES (16 << 10)
#define OLD_POOL_BYTES (4 << 10) /* before 3.10 */
#define SIZE_CLASSES 64

/* mimalloc asks for its memory here, where the kernel puts nothing unasked. */
#define MIMALLOC_START (2ULL << 40)
#define MIMALLOC_END (32ULL << 40)

/* The end of a pool's header, the same in every version. */
#define SIZE_CLASS_OFFSET 36

struct pool_sizes {
	__u32 size_class, next_offset, last_offset;
};

/* Classes are 16 bytes apart, or in old releases 8. */
static bool is_pool(const struct target *target, __u64 address, __u32 pool_bytes)
{
	struct pool_sizes pool;
	__u32 block_bytes;

	read_memory(target, &pool, sizeof(pool), address + SIZE_CLASS_OFFSET);
	block_bytes = pool_bytes - pool.last_offset;
	return pool.size_class < SIZE_CLASSES && (block_bytes == (pool.size_class + 1) * 16 ||
						  block_bytes == (pool.size_class + 1) * 8);
}

/* The first touch of a pool is the one that starts on its header. They are taken up in order. */
static bool is_in_arena(const struct target *target, __u64 address, __u32 pool_bytes)
{
	__u64 pool = address - address % pool_bytes;

	return is_pool(target, pool, pool_bytes) || is_pool(target, pool - pool_bytes, pool_bytes);
}

bool cpython_pools(const struct target *target, __u64 address)
{
	return (address >= MIMALLOC_START && address < MIMALLOC_END) ||
	       is_in_arena(target, address, POOL_BYTES) ||
	       is_in_arena(target, address, OLD_POOL_BYTES);
}
