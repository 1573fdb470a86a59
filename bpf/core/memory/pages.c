/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/memory/pages.h"

struct process *memory_owner(struct task_struct *task)
{
	struct process *process = control.sampling ? process_of(task) : NULL;

	return process && process->mm == (__u64)task->mm && !task->vfork_done ? process : NULL;
}

__u64 resident_bytes(struct task_struct *task)
{
	struct mm_struct *mm = task->mm;
	__s64 pages = HAS_PERCPU_RSS ? BPF_CORE_READ(mm, rss_stat[MM_ANONPAGES].count)
				     : BPF_CORE_READ((struct mm_struct___6_1 *)mm,
						     rss_stat.count[MM_ANONPAGES].counter);

	return pages > 0 ? pages * settings.page_size : 0;
}

void send_move(const struct process *process, struct page_range from, struct page_range to,
	       __u64 resident)
{
	struct move_record *record = bpf_ringbuf_reserve(&ring, sizeof(*record), 0);

	if (!record) {
		count_loss(LOSS_MEMORY_EVENT);
		return;
	}
	fill_head(&record->head, RECORD_MOVE, bpf_get_current_task_btf(), process);
	record->change = (struct page_change){from, to, own_choice(), resident};
	bpf_ringbuf_submit(record, wake_flags(false));
}

/* Out of line, so that the walkers have its stack. */
static __noinline void send_typed(const struct target *target, struct sample_space *space,
				  bool urgent)
{
	shed_stack_if_crowded(&space->record);
	if (!send_sample(target, space, urgent))
		count_loss(LOSS_MEMORY_EVENT);
}

void send_memory_sample(const struct target *target, struct sample_space *space,
			enum record_type type, bool urgent)
{
	space->record.head.type = type;
	space->record.periods = 1;
	space->record.change.choice = own_choice();
	space->record.change.resident_bytes = resident_bytes(bpf_get_current_task_btf());
	send_typed(target, space, urgent);
}
