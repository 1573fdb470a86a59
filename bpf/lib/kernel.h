/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The few kernel types that brood reads. libbpf moves each field to where the running kernel has
 * it, so the build needs no kernel headers beyond the stable ones.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define TASK_RUNNING 0
#define TASK_UNINTERRUPTIBLE 2

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_FORKNOEXEC 0x00000040
#define PF_KTHREAD 0x00200000

#define SIGKILL 9

#define GFP_IS_MOVABLE 0x08
#define MAPPING_IS_ANONYMOUS 0x1 /* in a folio's pointer to it */
#define MM_ANONPAGES 1
#define LARGEST_PAGE_SIZE (512 << 20) /* that a fault takes: a huge one among those of 64 KiB */

#define AUXV_PAIRS 22 /* no kernel that brood runs on has room for fewer */

/* Which kernel this is. libbpf makes each a constant, so the verifier skips the other branch. */
#define HAS_SCHED_INFO bpf_core_field_exists(struct task_struct, sched_info.pcount)
#define HAS_RUN_QUEUE bpf_core_field_exists(struct sched_entity, cfs_rq)
#define HAS_STEAL_TIME bpf_core_field_exists(struct rq, prev_steal_time_rq)
#define HAS_RWSEM_COUNT bpf_core_field_exists(struct rw_semaphore, count)
#define HAS_PERCPU_RSS bpf_core_field_exists(struct mm_struct, rss_stat[MM_ANONPAGES].count)
#define HAS_KERNFS_RCU bpf_core_field_exists(struct kernfs_node___6_15, __parent)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
/* clang-format off */

typedef struct { int counter; } atomic_t;
typedef struct { __s64 counter; } atomic64_t;
struct list_head { struct list_head *next; };
struct rw_semaphore { atomic64_t count; };

/* Files and memory. */
struct file_system_type { int fs_flags; };
struct super_block { __u32 s_dev; struct file_system_type *s_type; unsigned long s_magic; };
struct inode { struct super_block *i_sb; unsigned long i_ino; __u32 i_generation; };
struct address_space { struct inode *host; };
struct qstr { const unsigned char *name; };
struct dentry { struct qstr d_name; };
struct path { struct dentry *dentry; };
struct file { struct path f_path; struct inode *f_inode; struct address_space *f_mapping; };
struct vm_area_struct { unsigned long vm_start, vm_end; struct file *vm_file; };
struct page;
struct folio { struct address_space *mapping; };
struct percpu_counter { __s64 count; };
struct mm_rss_stat { atomic64_t count[4]; };
struct mm_struct___6_1 { struct mm_rss_stat rss_stat; };
struct maple_tree { void *ma_root; };
enum maple_type { maple_leaf_64, maple_arange_64 };

/* The scheduler. */
struct rq { struct task_struct *idle; __u64 clock, clock_task, prev_steal_time_rq; };
struct cfs_rq { struct rq *rq; };
struct sched_entity { struct cfs_rq *cfs_rq; __u64 exec_start, sum_exec_runtime, prev_sum_exec_runtime; };
struct sched_info { unsigned long pcount; __u64 run_delay, last_arrival, last_queued; };

/* Perf. A program's context is really the last of these. */
struct hw_perf_event { __u64 sample_period; };
struct perf_event { struct hw_perf_event hw; };
struct bpf_perf_event_data_kern { struct perf_event *event; };

/* Cgroups. */
struct kernfs_node { struct kernfs_node *parent; const char *name; __u64 id; };
struct kernfs_node___6_15 { struct kernfs_node *__parent; };
struct cgroup_root { int hierarchy_id; };
struct cgroup { struct kernfs_node *kn; struct cgroup_root *root; };
struct css_set { struct list_head cgrp_links; };
struct cgrp_cset_link { struct cgroup *cgrp; struct list_head cgrp_link; };
struct cgroup_namespace { struct css_set *root_cset; };

/* Tasks. */
struct nsproxy { struct cgroup_namespace *cgroup_ns; };
struct pid_namespace { struct task_struct *child_reaper; };
struct upid { int nr; struct pid_namespace *ns; };
struct pid { unsigned int level; struct upid numbers[1]; };
struct bpf_iter__task { struct task_struct *task; };

/* clang-format on */

struct signal_struct {
	atomic_t live;
	struct list_head thread_head;
	int group_exit_code;
	__u64 sum_sched_runtime;
	struct mm_struct *oom_mm;
};

struct mm_struct {
	struct maple_tree mm_mt;
	struct rw_semaphore mmap_lock;
	unsigned long exec_vm;
	unsigned long start_brk, brk, start_stack;
	unsigned long arg_start, arg_end;
	unsigned long saved_auxv[2 * AUXV_PAIRS];
	struct percpu_counter rss_stat[4];
	struct file *exe_file;
};

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	int on_cpu;
	unsigned int in_execve : 1, in_iowait : 1;
	struct sched_info sched_info;
	struct sched_entity se;
	struct mm_struct *mm;
	int exit_signal;
	__u64 start_time;
	unsigned long nvcsw, nivcsw;
	int pid, tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	struct completion *vfork_done;
	char comm[16];
	struct signal_struct *signal;
	struct nsproxy *nsproxy;
	struct css_set *cgroups;
};

#pragma clang attribute pop
