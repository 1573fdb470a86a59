/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the daemon tells the BPF programs, and the counters that they keep for it. */
#pragma once

#include <linux/types.h>

#include "loss.h"

#define MAX_PROCESSES 65536
#define MAX_NAMED_PIDS 4096
#define MAX_WAITING_THREADS 131072
#define MAX_WATCHED_THREADS 32768
#define MAX_WOKEN_THREADS 64
#define MAX_WALL_WORKERS 4
#define MAX_INSTANCES 8 /* interpreters in one process */
#define MAX_BUILDS 1024 /* of interpreters, that the daemon has read */
#define MAX_HINTS 4096	/* processes whose interpreters the daemon has listed */

enum mode {
	MODE_CPU,    /* time on a CPU */
	MODE_WALL,   /* all time of all threads */
	MODE_GIL,    /* time on a CPU holding the GIL */
	MODE_MEMORY, /* resident anonymous memory, by the stack that first touched it */
};

/* Fixed before the programs are loaded. */
struct settings {
	__u32 every_process;
	__u32 copy_stacks;
	__u64 reads_labels;
	__u64 by_scope; /* containers, units or cgroups are selected */
	__u64 mode;	/* an enum mode */
	__u64 by_timer; /* rather than by a counter */
	__u64 period;	/* of sampling, in nanoseconds if by timer */
	__u64 page_size;
	__u64 wake_bytes;    /* wake the daemon once this much is waiting in the ring buffer */
	__u64 crowded_bytes; /* and past this much, send no native stacks */
	__u64 scarce_bytes;  /* and past this much, no stacks at all for pages */
};

struct woken {
	__u32 index; /* in the watch list */
	__u32 tid;
};

/* What one worker is reading, and what it has left the kernel to wait for. */
struct wall_wait {
	__u64 process; /* 0 between threads */
	__u64 address;
	__u32 tid;    /* 0 unless it is to read that address, and then visit the thread again */
	__u32 failed; /* the worker's answer */
};

/* Each period has one look at the waiting threads, at a random moment in it. */
struct look {
	__u64 due;
	__u64 first_due; /* earlier, if brood has slept through some */
	__u64 period_end;
};

/* When a look was due, by the clock of the run queue that its worker is on. */
struct queue_time {
	__u64 queue; /* 0 until the round's first visit */
	__u64 clock;
};

/*
 * A wall worker is a child of the daemon's that makes rounds. A full round goes over all
 * threads and draws up the watch list; the others visit only those on it that have woken.
 */
struct wall_control {
	struct look look;
	struct queue_time due_on;
	__u64 round_started_at;
	__u32 worker; /* the ID of the one in charge */
	__u32 slot;   /* its scratch space */
	__u32 epoch;  /* raising it makes the kernel send every stack again */
	__u32 flush;  /* hold nothing back in this round */
	__u32 progress;
	__u32 deferred; /* how often the ring buffer had no room */

	__u64 watched_at, watched_until; /* the last look at the list, and its period's end */
	__u32 watched_count;
	__u32 next_watched;  /* where the next thread that is visited goes */
	__u32 list_is_stale; /* threads may have come or gone */
	__u32 woken_count;
	struct woken woken[MAX_WOKEN_THREADS];
	struct wall_wait waits[MAX_WALL_WORKERS];
};

struct control {
	struct wall_control wall;
	__u32 sampling;
	__u32 code_epoch; /* raising it makes the kernel send every code object again */
	__u32 generation; /* raising it makes every process look for its interpreter again */
	__u32 cpu_changes;
	__u32 stride;	   /* the perf events overflow once in this many periods */
	__u32 shed_stacks; /* send no native stacks, whatever room there is */
	__u64 census;	   /* raised before each look at all processes */
	__u64 accounted_ns;
	__u64 losses[LOSS_COUNT];
};

/* What the programs have cost on one CPU. */
struct kernel_cost {
	__u64 sampler_ns, hooks_ns;
	__u64 interrupts; /* of a task, by the timer */
};

/* brood's own PID namespace. */
struct viewpoint {
	__u64 namespace;
	__u32 level;
};

/* Why a process is followed. */
enum selection {
	SELECT_PROCESS = 1 << 0,
	SELECT_CHILDREN = 1 << 1,
};

/* Where a process has an interpreter. */
struct runtime_ref {
	__u64 fingerprint; /* 0 if it has none */
	__u64 header;	   /* the address of its ELF header in the process */
};

struct instance_list {
	__u64 count;
	struct runtime_ref refs[MAX_INSTANCES];
};
