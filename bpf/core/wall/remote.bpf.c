/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/wall/remote.h"

#include <linux/magic.h>

#include "lib/bounded.h"

#define FS_REQUIRES_DEV 1

#define MAX_TREE_HEIGHT 8
#define NODE_MASK 255ULL
#define NODE_TYPE(pointer) ((pointer) >> 3 & 15)

/* A node has its parent's address, one pivot fewer than slots, and then the slots. */
static __u64 child_for(const __u64 *node, __u64 address, const int slots)
{
	for (int i = 0; i < slots - 1; i++)
		if (address <= node[1 + i])
			return node[slots + i];
	return node[2 * slots - 1];
}

/*
 * Walks the maple tree without its lock, so in a race the answer can be wrong. bpf_find_vma() fails
 * whenever a thread maps memory, and in older kernels races with the task's exit.
 */
static __u64 find_mapping(struct remote *remote)
{
	struct mm_struct *mm = (void *)remote->mm;
	__u64 pointer = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);

	for (int level = 0; level < MAX_TREE_HEIGHT; level++) {
		__u64 type = NODE_TYPE(pointer);

		if (bpf_probe_read_kernel(remote->node, sizeof(remote->node),
					  (void *)(pointer & ~NODE_MASK)))
			break;
		if (type == bpf_core_enum_value(enum maple_type, maple_leaf_64))
			return child_for(remote->node, remote->page, 16);
		if (type != bpf_core_enum_value(enum maple_type, maple_arange_64))
			break;
		pointer = child_for(remote->node, remote->page, 10);
	}
	return 0;
}

/* Whether its pages come from anywhere but memory or a disk. This sees through overlayfs. */
static bool is_served(struct file *file)
{
	struct super_block *system = BPF_CORE_READ(file, f_mapping, host, i_sb);
	unsigned long magic = BPF_CORE_READ(system, s_magic);

	return magic == FUSE_SUPER_MAGIC ||
	       !(magic == TMPFS_MAGIC || BPF_CORE_READ(system, s_type, fs_flags) & FS_REQUIRES_DEV);
}

/* Notes the mapping if it is not, so that the next reads there need no look-up. */
static bool is_in_served_file(struct remote *remote)
{
	struct vm_area_struct *mapping;
	struct file *file;

	if (remote->local_start <= remote->page && remote->page < remote->local_end)
		return false;
	mapping = (void *)find_mapping(remote);
	barrier_var(remote); /* or clang keeps the addresses of its fields on the stack */
	remote->local_start = BPF_CORE_READ(mapping, vm_start);
	remote->local_end = BPF_CORE_READ(mapping, vm_end);
	file = BPF_CORE_READ(mapping, vm_file);
	if (!file || !is_served(file))
		return false;
	remote->local_start = remote->local_end = 0;
	return true;
}

/* Whether a reader would have to queue for the lock. */
static bool mmap_lock_is_contended(struct mm_struct *mm)
{
	const long writer_or_waiters = 3;

	return HAS_RWSEM_COUNT && BPF_CORE_READ(mm, mmap_lock.count.counter) & writer_or_waiters;
}

static bool page_must_wait(struct remote *remote)
{
	if (remote->awaited)
		return true;
	if (remote->lock_waits < MAX_LOCK_WAITS && mmap_lock_is_contended((void *)remote->mm)) {
		remote->awaited = PAGE_AWAITED;
		return true;
	}
	if (!is_in_served_file(remote))
		return false;
	for (__u64 i = 0; i < MAX_AWAITED_PAGES && i < remote->page_count; i++)
		if ((remote->pages[i] & ~PAGE_FAILED) == remote->page)
			return remote->pages[i] != remote->page;
	if (remote->page_count < MAX_AWAITED_PAGES)
		remote->awaited = remote->page;
	return true;
}

static __u64 page_of(__u64 address)
{
	return (address & ~(BASE_PAGE_SIZE - 1)) | PAGE_AWAITED;
}

__noinline int remote_must_wait(struct remote *remote, __u64 address, __u64 size)
{
	if (!remote)
		return true;
	remote->last_page = page_of(address + size - (size != 0));
	remote->page = page_of(address);
	if (page_must_wait(remote))
		return true;
	if (remote->page == remote->last_page)
		return false;
	remote->page = remote->last_page;
	barrier_var(remote);
	return page_must_wait(remote);
}
