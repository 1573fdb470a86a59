/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the samplers remember. A counter's overflow is an NMI, which can interrupt the holder of any
 * lock, so these are plain arrays rather than LRU maps. To lose an entry only costs time.
 */
#pragma once

#include "core/bounded.h"
#include "core/maps.h"
#include "core/thread_memo.h"
#include "fingerprint.h"

#define CODE_SETS 8192
#define CODE_WAYS 8
#define CACHED_THREADS 16384

/* Each is an id plus the epoch in which its code was sent. */
struct code_set {
	__u64 ways[CODE_WAYS];
};

struct cached_thread {
	__u64 owner;
	struct thread_memo memo;
};

DEFINE_MAP(sent_code, ARRAY, __u32, struct code_set, CODE_SETS, 0);
DEFINE_MAP(thread_states, ARRAY, __u32, struct cached_thread, CACHED_THREADS, 0);

/* Global, like the next: the verifier would walk each way at every call. */
int code_was_sent(__u64 id);

/* Call it only after the record is in the ring buffer, or another CPU's sample could overtake it.
 */
int note_code_sent(__u64 id, __u32 epoch);

static __always_inline __u64 cache_owner(struct task_struct *task, const struct process *process)
{
	return hash_mix(hash_mix(process->who.image, task->start_time), task->pid);
}

static __always_inline struct cached_thread *cached_thread_of(struct task_struct *task)
{
	return bpf_map_lookup_elem(&thread_states, &(__u32){(__u32)task->pid % CACHED_THREADS});
}

__attribute__((unused)) static __noinline void
recall_thread(struct task_struct *task, const struct process *process, struct thread_memo *memo)
{
	struct cached_thread *cached = cached_thread_of(task);

	*memo = (struct thread_memo){};
	if (cached && cached->owner == cache_owner(task, process))
		*memo = cached->memo;
}

__attribute__((unused)) static __noinline void remember_thread(struct task_struct *task,
							       const struct process *process,
							       const struct thread_memo *memo)
{
	struct cached_thread *cached = cached_thread_of(task);

	if (cached)
		*cached = (struct cached_thread){cache_owner(task, process), *memo};
}
