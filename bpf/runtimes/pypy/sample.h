/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Joins PyPy's walker to the maps and the ring buffer. */
#pragma once

#include "arch/x86_64.h"
#include "core/cache.h"
#include "runtimes/pypy/walk.h"

/* How much of a registry one sample may search: with interrupts off, and where it may sleep. */
#define SLOTS_IN_INTERRUPT 4096
#define SLOTS_AT_LEISURE (1 << 20)

/* Without a type, since the kernel takes no BTF for a value this large. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct pypy_index));
	__uint(max_entries, 1);
} pypy_indexes __weak SEC(".maps");

static __always_inline bool pypy_code_is_known(const struct pypy_walk *walk)
{
	return code_was_sent(walk->space->named_key);
}

static __always_inline bool pypy_send_code(const struct pypy_walk *walk, __u64 size)
{
	struct pypy_space *space = walk->space;
	__u32 epoch = control.code_epoch;

	if (bpf_ringbuf_output(&ring, &space->record, at_most(size, sizeof(space->record)),
			       BPF_RB_NO_WAKEUP))
		return false;
	note_code_sent(space->named_key, epoch);
	return true;
}

/* Completes the walk, makes it, and puts its results into the record. */
static __always_inline void take_pypy_stack(struct pypy_walk *walk, struct task_struct *task,
					    const struct process *process,
					    struct sample_record *record)
{
	struct pypy_space *space = walk->space;

	walk->index = bpf_map_lookup_elem(&pypy_indexes, &(__u32){0});
	if (!walk->index)
		return;
	space->bias = process->runtime_ref.header - walk->pypy->header;
	space->image = process->who.image;
	space->thread_id = record->thread_pointer;
	space->stack_pointer = record->registers.sp;
	space->instruction_pointer = record->registers.ip;
	space->futex = awaited_futex(&record->registers);
	space->wants_gil = settings.mode != MODE_CPU;
	space->max_slots =
		task == bpf_get_current_task_btf() ? SLOTS_IN_INTERRUPT : SLOTS_AT_LEISURE;
	recall_thread(task, process, &space->memo);
	pypy_walk(walk);

	remember_thread(task, process, &space->memo);
	record->flags |= SAMPLE_INTERPRETER | space->flags | (space->frame_count ? SAMPLE_PYPY : 0);
	record->python_frames = space->frame_count;
	record->thread_state = 0;
}
