/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "arch/arch.h"

#include <asm/unistd.h>
#include <linux/bpf_perf_event.h>

#define LINK_REGISTER 30
#define GOROUTINE_REGISTER 28
#define PSTATE_32_BIT 0x10
#define TCB_SIZE 16 /* from the thread pointer to the first thread-local */

#define CODE_BITS ((1ULL << 48) - 1) /* of an address. A signature takes the others */

#define MUSL_PTHREAD_SIZE 200
#define GLIBC_ROBUST_HEAD 224	    /* in struct pthread */
#define MAX_GLIBC_PTHREAD_SIZE 4096 /* it changes with most releases */

struct thread_struct {
	struct {
		unsigned long tp_value;
	} __attribute__((preserve_access_index)) uw;
} __attribute__((preserve_access_index));

struct task_struct___aarch64 {
	struct robust_list_head *robust_list;
	struct thread_struct thread;
} __attribute__((preserve_access_index));

/*
 * A program sets the register itself, and the kernel notes it only when the task is switched out.
 * So for a while after an exec, this is 0 or the last program's.
 */
__u64 thread_pointer(struct task_struct *task)
{
	return BPF_CORE_READ((struct task_struct___aarch64 *)task, thread.uw.tp_value);
}

static __u64 robust_list_of(struct task_struct *task)
{
	return (__u64)BPF_CORE_READ((struct task_struct___aarch64 *)task, robust_list);
}

/*
 * The C library's struct pthread ends at the thread pointer. musl's starts with its own address.
 * glibc tells the kernel of a list in it, which the child of a bare clone() or vfork() forgets.
 */
__u64 thread_ident(const struct target *target, struct task_struct *task)
{
	__u64 pointer = thread_pointer(task), list = robust_list_of(task);

	if (read_word(target, pointer - MUSL_PTHREAD_SIZE) == pointer - MUSL_PTHREAD_SIZE)
		return pointer - MUSL_PTHREAD_SIZE;
	if (list)
		return list - GLIBC_ROBUST_HEAD;

	list = robust_list_of(task->real_parent);
	if (list && task->flags & PF_FORKNOEXEC && pointer - list < MAX_GLIBC_PTHREAD_SIZE)
		return list - GLIBC_ROBUST_HEAD;
	return task->pid == task->tgid ? 0 : pointer;
}

__u64 awaited_futex(const struct registers *registers)
{
	return registers->syscall == __NR_futex ? registers->orig_x0 : 0;
}

struct system_call system_call_of(const struct registers *registers)
{
	return (struct system_call){
		registers->pstate & PSTATE_32_BIT ? -1 : registers->syscall,
		{registers->orig_x0, registers->x[1], registers->x[2], registers->x[3]}};
}

bool interrupted_kernel(struct bpf_perf_event_data *event)
{
	return (__s64)event->regs.pc < 0;
}

static bool follows_call(__u64 address)
{
	__u32 word;

	bpf_probe_read_kernel(&word, sizeof(word), (void *)address - sizeof(word));
	return word >> 26 == 0x25 || word >> 10 == 0x358fc0; /* bl, blr */
}

/*
 * The kernel follows frame pointers, and so skips the caller of a function that has no frame. That
 * is in the link register, unless that points into the function itself, which only the daemon can
 * tell.
 */
long interrupted_stack(struct bpf_perf_event_data *event, __u64 frames[static MAX_KERNEL_FRAMES])
{
	const __u64 size = MAX_KERNEL_FRAMES * sizeof(*frames);
	__u64 link = (event->regs.regs[LINK_REGISTER] & CODE_BITS) | (event->regs.pc & ~CODE_BITS);
	long filled = bpf_get_stack(event, frames, size, 0);

	if (filled < (long)(2 * sizeof(*frames)) || frames[1] == link || !follows_call(link))
		return filled;
	frames[1] = link;
	filled = bpf_get_stack(event, &frames[2], size - 2 * sizeof(*frames), 1 /* skipped */);
	return filled < 0 ? filled : filled + (long)(2 * sizeof(*frames));
}

__u64 goroutine_register(const struct registers *registers)
{
	return registers->x[GOROUTINE_REGISTER];
}

__u64 goroutine_variable(__u64 thread_pointer)
{
	return thread_pointer + TCB_SIZE;
}
