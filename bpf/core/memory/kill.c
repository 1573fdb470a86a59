/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What a process holds when it is killed. It is gone before the daemon could look, so it looks for
 * its sampled pages itself. That happens at any SIGKILL, since the OOM killer marks its victim only
 * after sending the signal.
 */
#include "core/memory/pages.h"

struct probing {
	const struct target *target;
	const struct process *process;
	__u64 resident_bytes;
	__u64 start, bits; /* of the region at hand */
};

static long probe_block(__u32 index, struct probing *probing)
{
	__u64 page = sampled_page(own_choice(), probing->start + index * BLOCK_BYTES);
	char byte;

	if (probing->bits >> index & 1 && !read_memory(probing->target, &byte, 1, page))
		send_move(probing->process, (struct page_range){page, page + settings.page_size},
			  (struct page_range){}, probing->resident_bytes);
	return LOOP_CONTINUE;
}

static long probe_region(void *map, const struct region_key *key, const __u64 *bits,
			 const struct probing *context)
{
	struct probing probing = *context;

	if (key->image != probing.process->who.image)
		return LOOP_CONTINUE;
	if (out_of_budget(probing.target)) {
		count_loss(LOSS_MEMORY_UNCHECKED);
		return LOOP_BREAK;
	}
	probing.start = key->start;
	probing.bits = *bits;
	repeat(REGION_BLOCKS, probe_block, &probing);
	return LOOP_CONTINUE;
}

static __noinline void probe_pages(const struct process *process, __u64 resident,
				   struct budget *budget)
{
	struct probing probing = {current_target(budget, bpf_ktime_get_ns()), process,
				  .resident_bytes = resident};

	bpf_for_each_map_elem(&touched_regions, probe_region, &probing, 0);
}

/* Each thread comes here, one at a time. An exit or an exec ends the others in the same way. */
void sample_killed(void)
{
	struct sample_space *space = bpf_map_lookup_elem(&memory_spaces, &(__u32){SPACE_FOR_KILLS});
	struct task_struct *task = bpf_get_current_task_btf();
	struct process *process = memory_owner(task);
	const struct target *target;

	if (!space || !process || task->signal->group_exit_code != SIGKILL)
		return;
	if (!process->is_killed && process->last_toucher)
		probe_pages(process, resident_bytes(task), &space->budget);
	process->is_killed = true;
	if (task->pid != task->tgid && task->pid != process->last_toucher)
		return;
	target = current_target(&space->budget, bpf_ktime_get_ns());
	take_sample(target, task, process, space);
	send_memory_sample(target, space, RECORD_KILL, false);
}

void report_oom_kill(struct task_struct *task)
{
	struct process *process = task->signal->oom_mm ? process_of(task) : NULL;
	struct record_head head = {};

	if (!process || !process->is_killed || task->signal->live.counter)
		return;
	fill_head(&head, RECORD_OOM_KILL, task, process);
	send_event(&head, sizeof(head), true);
}
