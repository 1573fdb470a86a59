/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The system calls that move or free pages. No tracepoint of their own has the addresses. */
#include <asm/unistd.h>
#include <linux/mman.h>

#include "arch/arch.h"
#include "core/memory/pages.h"

#define MAX_ERRNO 4095

static __u64 page_end(__u64 address)
{
	return (address + settings.page_size - 1) & -settings.page_size;
}

static struct page_range range_of(__u64 start, __u64 size)
{
	return (struct page_range){start, page_end(start + size)};
}

static void follow_free(struct task_struct *task, struct process *process, __u64 start, __u64 end)
{
	struct page_range range = {page_end(start), page_end(end)};

	if (range.start < range.end && has_sampled_page(own_choice(), range))
		send_move(process, range, (struct page_range){}, resident_bytes(task));
}

static void follow_remap(struct task_struct *task, struct process *process,
			 const struct system_call *call, __u64 result)
{
	struct page_range from = range_of(call->arguments[0], call->arguments[1]);
	struct page_range to = range_of(result, call->arguments[2]);
	struct thread_note *note = note_of(task->pid);

	if (to.start == from.start) {
		follow_free(task, process, to.end, from.end);
	} else if (has_sampled_page(own_choice(), from) || has_sampled_page(own_choice(), to)) {
		send_move(process, from, to, resident_bytes(task));
		if (note)
			note->moved = to;
	}
}

static bool may_change_pages(const struct system_call *call)
{
	switch (call->number) {
	case __NR_mmap:
		/* No fault tells of what it populates, but the record has the new size. */
		return call->arguments[3] & (MAP_FIXED | MAP_POPULATE);
	case __NR_madvise:
		return (int)call->arguments[2] == MADV_DONTNEED;
	case __NR_brk:
	case __NR_munmap:
	case __NR_mremap:
		return true;
	default:
		return false;
	}
}

void follow_mapping_call(const struct registers *registers, long result)
{
	struct system_call call = system_call_of(registers);
	struct task_struct *task;
	struct process *process;

	if (!may_change_pages(&call) || (result < 0 && result >= -MAX_ERRNO))
		return;
	task = bpf_get_current_task_btf();
	process = memory_owner(task);
	if (!process)
		return;
	if (call.number == __NR_mremap) {
		follow_remap(task, process, &call, result);
	} else if (call.number == __NR_brk) {
		follow_free(task, process, result, process->heap_end);
		process->heap_end = result;
	} else {
		__u64 start = call.number == __NR_mmap ? (__u64)result : call.arguments[0];

		follow_free(task, process, start, start + call.arguments[1]);
	}
}
