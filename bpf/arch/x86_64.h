/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the BPF programs know of x86-64. */
#pragma once

#include <asm/unistd_64.h>
#include <linux/bpf_perf_event.h>

#include "core/kernel.h"
#include "records.h"

/* With glibc and with musl this is also pthread_self(), which CPython notes in a thread's state. */
static __always_inline __u64 thread_pointer(struct task_struct *task)
{
	return task->thread.fsbase;
}

/* The registers as they were when the task last entered the kernel. */
static __always_inline bool read_user_registers(struct task_struct *task, struct registers *out)
{
	return bpf_probe_read_kernel(out, sizeof(*out), (void *)bpf_task_pt_regs(task)) == 0;
}

/* The address that the task is waiting on, if it is in futex(). */
static __always_inline __u64 awaited_futex(const struct registers *registers)
{
	return registers->orig_ax == __NR_futex ? registers->di : 0;
}

static __always_inline bool interrupted_kernel(struct bpf_perf_event_data *event)
{
	return (__s64)event->regs.rip < 0;
}
