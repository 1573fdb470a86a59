/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The tables and variables that the programs share. The linker merges the weak definitions. */
#pragma once

#include "control.h"
#include "core/kernel.h"
#include "implementation.h"
#include "records.h"

#define DEFINE_MAP(name, kind, key_type, value_type, entries, flags) \
	struct {                                                     \
		__uint(type, BPF_MAP_TYPE_##kind);                   \
		__type(key, key_type);                               \
		__type(value, value_type);                           \
		__uint(max_entries, entries);                        \
		__uint(map_flags, flags);                            \
	} name __weak SEC(".maps")

/* How far the search for a process's interpreter has come. */
struct search {
	__u64 exec_vm; /* how much was mapped executable at the last look */
	__u64 r_debug; /* the dynamic loader's list of libraries, once it is known */
	__u32 generation;
	__u32 looks; /* since either `exec_vm` or `generation` changed */
};

struct process {
	struct identity who;
	struct runtime_ref runtime_ref;
	struct search search;
	__u64 start_time;      /* its main thread's, which an exec from another thread takes over */
	__u64 exited_at;       /* when its last thread began to exit, or 0 */
	__u64 mm;	       /* differs from the task's in the middle of an exec or exit */
	__u64 sampled_exec_vm; /* how much was mapped executable at the last sample */
	__u64 charged_ns;      /* the part of its CPU time that control.accounted_ns holds */
	struct collection collection;
	__s64 state_slot;
	__u64 spent_round; /* the last one of wall time in which a thread used up its budget */
	bool has_no_gil;   /* and the daemon has been told */
};

extern const volatile struct settings settings;
extern struct control control;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring __weak SEC(".maps");

/*
 * The selected processes, by the address of their signal_struct: all threads share it, an exec
 * from any of them keeps it, and it outlasts the last one.
 */
DEFINE_MAP(processes, HASH, __u64, struct process, MAX_PROCESSES, BPF_F_NO_PREALLOC);

/* From the daemon: the interpreters that it has read, by fingerprint. */
DEFINE_MAP(interpreters, LRU_HASH, __u64, struct implementation, 1024, 0);

/* From the daemon: runtime_refs that the kernel can't work out by itself, by image. */
DEFINE_MAP(hints, LRU_HASH, __u64, struct runtime_ref, 4096, 0);

static __always_inline void count_losses(enum loss loss, __u64 count)
{
	__sync_fetch_and_add(&control.losses[loss], count);
}

static __always_inline void count_loss(enum loss loss)
{
	count_losses(loss, 1);
}

/* The daemon reads on a timer. A wake-up costs more than a sample, so it needs a reason. */
static __always_inline __u64 wake_flags(bool urgent)
{
	if (urgent || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > settings.wake_bytes)
		return BPF_RB_FORCE_WAKEUP;
	return BPF_RB_NO_WAKEUP;
}
