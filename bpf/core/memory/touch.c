/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The first touch of a page. The allocator knows how large it is, and the fault that ends just
 * after knows where it went. A fault alone doesn't tell whether it took 2 MiB, one page or none.
 */
#include "core/memory/pages.h"

void note_allocation(__u64 folio, __u32 order)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct thread_note *note = note_of(tid);

	if (!note)
		return;
	note->tid = tid;
	note->order = order;
	note->folio = folio;
}

/* A mapping that has just moved may have sampled pages with no stack. Its next fault gives one. */
static bool takes_sampled_page(__u64 address, struct page_range *touched)
{
	__u64 ids = bpf_get_current_pid_tgid(), size;
	struct thread_note *note = note_of(ids);
	struct folio *folio;

	if (!note || note->tid != (__u32)ids || !note->folio)
		return false;
	folio = (void *)note->folio;
	note->folio = 0;
	size = settings.page_size << note->order;
	*touched = (struct page_range){address & -size, (address & -size) + size};

	if (range_holds(note->moved, address))
		note->moved = (struct page_range){};
	else if (!has_sampled_page(choice_for(ids), *touched))
		return false;
	return (__u64)BPF_CORE_READ(folio, mapping) & MAPPING_IS_ANONYMOUS;
}

static long note_block(__u32 index, struct sample_record **sample)
{
	const struct sample_record *record = *sample;
	__u64 block = record->change.to.start / BLOCK_BYTES + index, *bits;
	struct region_key key = {record->head.who.image,
				 block / REGION_BLOCKS * REGION_BLOCKS * BLOCK_BYTES};

	if (block * BLOCK_BYTES >= record->change.to.end)
		return LOOP_BREAK;
	if (!bpf_map_lookup_elem(&touched_regions, &key))
		bpf_map_update_elem(&touched_regions, &key, &(__u64){0}, BPF_NOEXIST);
	bits = bpf_map_lookup_elem(&touched_regions, &key);
	if (bits)
		__sync_fetch_and_or(bits, 1ULL << block % REGION_BLOCKS);
	return LOOP_CONTINUE;
}

static __noinline void describe_touch(const struct target *target, struct sample_space *space,
				      __u64 address)
{
	struct sample_record *record = &space->record;

	if (is_pooled(target, bpf_get_current_task_btf(), space, address))
		record->flags |= SAMPLE_POOLED;
	repeat(LARGEST_PAGE_SIZE / BLOCK_BYTES, note_block, &record);
}

/* The last of the room is for short records, so that a page that is used again loses its old stack.
 */
static bool is_ring_nearly_full(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > settings.scarce_bytes;
}

void sample_fault(struct bpf_perf_event_data *event)
{
	const struct target *target;
	struct sample_space *space;
	struct page_range touched;
	struct task_struct *task;
	struct process *process;
	__u64 now;

	if (!takes_sampled_page(event->addr, &touched))
		return;
	task = bpf_get_current_task_btf();
	process = memory_owner(task);
	space = bpf_map_lookup_elem(&memory_spaces, &(__u32){SPACE_FOR_FAULTS});
	if (!process || !space)
		return;
	process->last_toucher = task->pid;
	if (is_ring_nearly_full()) {
		count_loss(LOSS_MEMORY_EVENT);
		send_move(process, touched, (struct page_range){}, resident_bytes(task));
		return;
	}
	space->record.change.to = touched;
	now = bpf_ktime_get_ns();
	target = current_target(&space->budget, now);
	take_sample(target, task, process, space);
	describe_touch(target, space, event->addr);
	send_memory_sample(target, space, RECORD_TOUCH, has_new_code(task, process));
	count_hook_time(&now);
}
