/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "arch/arch.h"

#include <asm/unistd_64.h>
#include <linux/bpf_perf_event.h>

#define USER_CODE_SEGMENT 0x33 /* of a 64-bit program */

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));

struct task_struct___x86_64 {
	struct thread_struct thread;
} __attribute__((preserve_access_index));

__u64 thread_pointer(struct task_struct *task)
{
	return ((struct task_struct___x86_64 *)task)->thread.fsbase;
}

__u64 thread_ident(const struct target *target, struct task_struct *task)
{
	return thread_pointer(task);
}

__u64 awaited_futex(const struct registers *registers)
{
	return registers->orig_ax == __NR_futex ? registers->di : 0;
}

struct system_call system_call_of(const struct registers *registers)
{
	return (struct system_call){
		(__u16)registers->cs == USER_CODE_SEGMENT ? (long)registers->orig_ax : -1,
		{registers->di, registers->si, registers->dx, registers->r10}};
}

bool interrupted_kernel(struct bpf_perf_event_data *event)
{
	return (__s64)event->regs.rip < 0;
}

long interrupted_stack(struct bpf_perf_event_data *event, __u64 frames[static MAX_KERNEL_FRAMES])
{
	return bpf_get_stack(event, frames, MAX_KERNEL_FRAMES * sizeof(*frames), 0);
}

__u64 goroutine_register(const struct registers *registers)
{
	return registers->r14;
}

__u64 goroutine_variable(__u64 thread_pointer)
{
	return thread_pointer - sizeof(__u64);
}
