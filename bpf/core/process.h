/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of selected processes. */
#pragma once

#include "core/globals.h"
#include "runtimes/runtime.h"

/* How far the search for a process's interpreter has come. */
struct search {
	__u64 exec_vm;	    /* how much was mapped executable at the last look */
	__u64 r_debug;	    /* the dynamic loader's list of libraries, once it is known */
	__u64 listed_under; /* if it has several: the key of their hint, which may be an ancestor's
			     */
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
	union process_memo memo;
	__u64 spent_round; /* the last one of wall time in which a thread used up its budget */
	__u64 heap_end;	   /* as the last brk() that was seen has left it */
	int last_toucher;  /* the thread that last took a sampled page, or 0 */
	bool is_killed;
	bool has_no_gil; /* and the daemon has been told */
};

/*
 * The selected processes, by the address of their signal_struct: all threads share it, an exec
 * from any of them keeps it, and it outlasts the last one.
 */
DEFINE_MAP(processes, HASH, __u64, struct process, MAX_PROCESSES, BPF_F_NO_PREALLOC);

extern struct viewpoint viewpoint;
extern __u64 last_serial;

__u64 next_serial(void);

/* The task's ID at one level of nesting. False if it has none there, or has been reaped. */
bool read_upid(struct task_struct *task, __u32 level, int *number, __u64 *namespace);

/* The thread's ID as brood sees it, or 0 if brood can't see it. */
__u32 visible_id(struct task_struct *task);

/* NULL unless the task's process is selected. */
struct process *process_of(struct task_struct *task);

/* Gives a process its identity and enters it. False if it is invisible, known, or one too many. */
bool process_add(struct task_struct *task, struct process *process);

/* To the daemon, a process that is no longer followed has ended. */
void process_remove(__u64 key, const struct process *process);

void fill_head(struct record_head *head, enum record_type type, struct task_struct *task,
	       const struct process *process);
bool send_event(void *record, __u64 size, bool urgent);

/* The CPU time of the threads that have ended, and of those that haven't. */
__u64 process_cpu_ns(__u64 key);

/* What is new since the last call. A thread that ends meanwhile is made up for the next time. */
__u64 take_process_time(__u64 key, struct process *process);

void charge_process(__u64 key, struct process *process);
