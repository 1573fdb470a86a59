/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/cgroup.h"

#define MAX_CGROUP_DEPTH 64

struct cgroup_walk {
	struct list_head *head, *link;
	struct kernfs_node *node;
	__u64 hash;
	struct cgroup_paths *paths;
};

static struct cgroup_walk cgroup_walk_of(struct css_set *set)
{
	struct list_head *head = (void *)set + bpf_core_field_offset(struct css_set, cgrp_links);

	return (struct cgroup_walk){.head = head, .link = head};
}

/* Moves on to the next hierarchy, and returns the cgroup there. NULL past the last. */
static struct cgroup *next_cgroup(struct cgroup_walk *walk)
{
	struct list_head *link = walk->link;
	struct cgrp_cset_link *entry;

	walk->link = link = BPF_CORE_READ(link, next);
	if (!link || link == walk->head)
		return NULL;
	entry = (void *)link - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);
	return BPF_CORE_READ(entry, cgrp);
}

static long note_root(__u32 index, struct cgroup_walk *walk)
{
	struct cgroup *cgroup = next_cgroup(walk);
	__u64 node = (__u64)BPF_CORE_READ(cgroup, kn);

	if (!cgroup)
		return LOOP_BREAK;
	bpf_map_update_elem(&cgroup_roots, &node, &(__u8){0}, BPF_ANY);
	return LOOP_CONTINUE;
}

void note_cgroup_roots(struct task_struct *task)
{
	struct cgroup_walk walk =
		cgroup_walk_of(BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset));

	repeat(MAX_HIERARCHIES, note_root, &walk);
}

static long hash_cgroup(__u32 index, struct cgroup_walk *walk)
{
	struct cgroup *cgroup = next_cgroup(walk);

	if (!cgroup)
		return LOOP_BREAK;
	walk->hash += hash_mix(hash_mix(1, BPF_CORE_READ(cgroup, root, hierarchy_id)),
			       BPF_CORE_READ(cgroup, kn, id));
	return LOOP_CONTINUE;
}

__u64 hash_cgroups(struct task_struct *task)
{
	struct cgroup_walk walk = cgroup_walk_of(BPF_CORE_READ(task, cgroups));

	repeat(MAX_HIERARCHIES, hash_cgroup, &walk);
	return walk.hash;
}

static struct kernfs_node *parent_of(struct kernfs_node *node)
{
	struct kernfs_node___6_15 *newer = (void *)node;

	return HAS_KERNFS_RCU ? BPF_CORE_READ(newer, __parent) : BPF_CORE_READ(node, parent);
}

static long append_cgroup_name(__u32 index, struct cgroup_walk *walk)
{
	struct cgroup_paths *paths = walk->paths;
	struct kernfs_node *node = walk->node;
	char *end = paths->names + at_most(paths->size, MAX_CGROUP_BYTES);
	long size = 1;

	if (!node) {
		struct cgroup *cgroup = next_cgroup(walk);

		node = BPF_CORE_READ(cgroup, kn);
	}
	if (!node || paths->size >= MAX_CGROUP_BYTES)
		return LOOP_BREAK;

	walk->node =
		bpf_map_lookup_elem(&cgroup_roots, &(__u64){(__u64)node}) ? NULL : parent_of(node);
	if (walk->node)
		size = bpf_probe_read_kernel_str(end, MAX_CGROUP_NAME_BYTES,
						 BPF_CORE_READ(node, name));
	else
		*end = '\0';
	if (size <= 0)
		return LOOP_BREAK;
	paths->size += size;
	return LOOP_CONTINUE;
}

void read_cgroup_paths(struct task_struct *task, struct cgroup_paths *paths)
{
	struct cgroup_walk walk = cgroup_walk_of(BPF_CORE_READ(task, cgroups));

	walk.paths = paths;
	paths->size = 0;
	repeat(MAX_HIERARCHIES * MAX_CGROUP_DEPTH, append_cgroup_name, &walk);
}
