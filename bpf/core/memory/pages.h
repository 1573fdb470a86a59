/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How a process's pages come, move and go. All of it is about the task that the program runs in. */
#pragma once

#include <linux/bpf_perf_event.h>

#include "core/send.h"

#define THREAD_NOTES 16384
#define MAX_REGIONS 16384
#define REGION_BLOCKS 64

/* What a thread's next fault needs to know. */
struct thread_note {
	__u32 tid;
	__u32 order;
	__u64 folio;		 /* the last that it has allocated, or 0 */
	struct page_range moved; /* where it has last moved memory to, and not yet faulted */
};

/*
 * By thread ID, so that the hook in the page allocator takes no lock and allocates nothing. If two
 * threads with one slot fault at once, a page goes unsampled.
 */
DEFINE_MAP(thread_notes, ARRAY, __u32, struct thread_note, THREAD_NOTES, 0);

struct region_key {
	__u64 image;
	__u64 start;
};

/* A bit for each block whose sampled page was ever touched: see kill.c. No NMI uses this map. */
DEFINE_MAP(touched_regions, LRU_HASH, struct region_key, __u64, MAX_REGIONS, 0);

/* One each, since a fault can be sampled while a preempted hook has its own half filled. */
enum memory_space {
	SPACE_FOR_FAULTS,
	SPACE_FOR_KILLS,
	MEMORY_SPACES,
};

DEFINE_MAP(memory_spaces, PERCPU_ARRAY, __u32, struct sample_space, MEMORY_SPACES, 0);

static inline struct thread_note *note_of(__u32 tid)
{
	return bpf_map_lookup_elem(&thread_notes, &(__u32){tid % THREAD_NOTES});
}

static inline struct page_choice choice_for(__u64 pid_tgid)
{
	return (struct page_choice){pid_tgid >> 32, settings.page_size};
}

static inline struct page_choice own_choice(void)
{
	return choice_for(bpf_get_current_pid_tgid());
}

/* NULL unless it is being sampled, and has its own memory rather than a parent's by vfork(). */
struct process *memory_owner(struct task_struct *task);

/* RssAnon, but for what each CPU or thread has yet to add to it. */
__u64 resident_bytes(struct task_struct *task);

/* Pages have gone from one range to another, or with an empty one nowhere. */
void send_move(const struct process *process, struct page_range from, struct page_range to,
	       __u64 resident);

/* Sends what take_sample() has taken, under another type. */
void send_memory_sample(const struct target *target, struct sample_space *space,
			enum record_type type, bool urgent);

/* In touch.c. */
void note_allocation(__u64 folio, __u32 order);
void sample_fault(struct bpf_perf_event_data *event);

/* In pooled.c: whether an allocator shares the page out among small blocks. */
bool is_pooled(const struct target *target, struct task_struct *task,
	       const struct sample_space *space, __u64 address);

/* In moves.c. */
void follow_mapping_call(const struct registers *registers, long result);

/* In kill.c. */
void sample_killed(void);
void report_oom_kill(struct task_struct *task);
