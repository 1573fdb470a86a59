/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Takes one thread's stacks and sends them. */
#pragma once

#include "arch/x86_64.h"
#include "core/budget.h"
#include "core/cache.h"
#include "core/locate.h"
#include "core/process.h"
#include "core/stack_size.h"
#include "runtimes/cpython/walk.h"
#include "runtimes/pypy/sample.h"

struct sample_space {
	struct sample_record record;
	__u64 kernel_frames[MAX_KERNEL_FRAMES];
	struct cpython_space python;
	struct locate_space locate;
	struct budget budget;
	struct implementation implementation; /* a copy, since its entry may be reused any time */

	/* For a thread that is off the CPU. */
	__u64 switches;
	__u32 wall_state;
	bool sent;

	/* A copy on its way from the target to the ring buffer. */
	struct span source;
	__u64 written;
	bool holes;
	union {
		__u8 page[BASE_PAGE_SIZE];
		struct pypy_space pypy; /* whose walk makes no such copy */
	};
};

_Static_assert(sizeof(struct sample_space) <= 32 << 10, "the most that a per-CPU map holds");

/* Whoever defines read_memory() also says how a record gets into the ring buffer. */
static __always_inline bool open_record(const struct target *target, __u32 size,
					struct bpf_dynptr *record);
static __always_inline bool close_record(const struct target *target, struct bpf_dynptr *record,
					 bool keep, __u64 flags);

struct copy {
	const struct target *target;
	struct sample_space *space;
	struct bpf_dynptr *record;
};

static __always_inline void append(const struct copy *copy, void *data, __u64 size)
{
	bpf_dynptr_write(copy->record, copy->space->written, data, size, 0);
	copy->space->written += size;
}

/* By the page, since one that was never touched would fail a longer read as a whole. */
static __always_inline long append_page(struct copy *copy)
{
	struct sample_space *space = copy->space;
	struct span *source = &space->source;
	__u64 size =
		at_most(at_most(source->size, BASE_PAGE_SIZE - source->address % BASE_PAGE_SIZE),
			BASE_PAGE_SIZE);

	if (!size)
		return LOOP_BREAK;
	if (!read_memory(copy->target, space->page, size, source->address))
		space->holes = true;
	append(copy, space->page, size);
	source->address += size;
	source->size -= size;
	return LOOP_CONTINUE;
}

static long append_code_page(__u32 index, struct copy *copy)
{
	copy->space->holes |= copy->space->source.size && out_of_budget(copy->target);
	return copy->space->holes ? LOOP_BREAK : append_page(copy);
}

static long append_stack_page(__u32 index, struct copy *copy)
{
	return append_page(copy);
}

static __always_inline void append_code_part(struct copy *copy, struct span source)
{
	copy->space->source = source;
	repeat(MAX_LINE_TABLE_BYTES / BASE_PAGE_SIZE + 1, append_code_page, copy);
}

/* The budget leaves room for this. */
static __always_inline void append_stack(struct copy *copy, struct span source)
{
	copy->space->source = source;
	repeat(MAX_STACK_BYTES / BASE_PAGE_SIZE + 1, append_stack_page, copy);
}

static __always_inline bool begin_record(const struct copy *copy, __u32 size)
{
	copy->space->written = 0;
	copy->space->holes = false;
	return open_record(copy->target, size, copy->record);
}

static __always_inline struct sample_space *space_of(const struct cpython_walk *walk)
{
	return (void *)walk->space - offsetof(struct sample_space, python);
}

static __always_inline bool code_is_known(const struct cpython_walk *walk, __u64 id)
{
	return code_was_sent(id);
}

static __always_inline bool send_code(const struct cpython_walk *walk)
{
	struct cpython_space *python = walk->space;
	struct code_record *head = &python->record;
	struct bpf_dynptr record;
	struct copy copy = {walk->target, space_of(walk), &record};
	__u32 epoch = control.code_epoch;

	if (!begin_record(&copy, sizeof(*head) + head->size[CODE_PART_NAME] +
					 head->size[CODE_PART_FILE] + head->size[CODE_PART_LINES]))
		return false;
	append(&copy, head, sizeof(*head));
	append_code_part(&copy, python->parts[CODE_PART_NAME]);
	append_code_part(&copy, python->parts[CODE_PART_FILE]);
	append_code_part(&copy, python->parts[CODE_PART_LINES]);
	if (!close_record(walk->target, &record, !copy.space->holes, BPF_RB_NO_WAKEUP))
		return false;
	note_code_sent(head->id, epoch);
	return true;
}

static __always_inline void take_cpython_stack(const struct target *target,
					       const struct cpython *python,
					       struct task_struct *task, struct process *process,
					       struct sample_space *space)
{
	struct cpython_walk walk = {target, python, &space->python};

	walk.space->bias = process->runtime_ref.header - walk.python->header;
	walk.space->image = process->who.image;
	walk.space->thread_id = space->record.thread_pointer;
	walk.space->stack_pointer = space->record.registers.sp;
	walk.space->futex = awaited_futex(&space->record.registers);
	walk.space->wants_gil = settings.mode != MODE_CPU;
	walk.space->collection = process->collection;
	walk.space->state_slot = process->state_slot;
	recall_thread(task, process, &walk.space->memo);
	cpython_walk(&walk);

	process->state_slot = walk.space->state_slot;
	process->collection = walk.space->collection;
	if (walk.space->thread_state && !walk.space->memo.state)
		space->record.flags |= SAMPLE_NEW_THREAD;
	walk.space->memo.state = walk.space->thread_state;
	remember_thread(task, process, &walk.space->memo);
	space->record.flags |= SAMPLE_INTERPRETER | walk.space->flags;
	space->record.python_frames = walk.space->frame_count;
	space->record.thread_state = walk.space->thread_state;
}

static __noinline bool find_implementation(const struct target *target, struct task_struct *task,
					   struct process *process, struct sample_space *space)
{
	const struct implementation *known;

	locate_interpreter(target, task->mm, process, &space->locate);
	if (!process->runtime_ref.fingerprint)
		return false;
	known = bpf_map_lookup_elem(&interpreters, &process->runtime_ref.fingerprint);
	if (known)
		space->implementation = *known;
	return known;
}

static __always_inline void take_python_stack(const struct target *target, struct task_struct *task,
					      struct process *process, struct sample_space *space)
{
	const struct implementation *python = &space->implementation;

	if (!find_implementation(target, task, process, space))
		return;
	space->record.runtime = python->kind;
	if (python->kind == IMPLEMENTATION_PYPY) {
		struct pypy_walk walk = {target, &python->pypy, &space->pypy, space->python.frames,
					 NULL};

		take_pypy_stack(&walk, task, process, &space->record);
	} else {
		take_cpython_stack(target, &python->cpython, task, process, space);
	}
	if (!space->budget.deadline)
		space->record.flags |= SAMPLE_OVER_BUDGET;
}

static __always_inline void start_sample(struct task_struct *task, struct process *process,
					 struct sample_record *record)
{
	fill_head(&record->head, RECORD_SAMPLE, task, process);
	bpf_core_read(record->thread_comm, sizeof(record->thread_comm), &task->comm);
	record->flags = record->kernel_frames = record->python_frames = record->stack_bytes = 0;
}

/* Fills in the record. Its count, its state and the kernel's frames are up to the caller. */
static __always_inline void take_sample(const struct target *target, struct task_struct *task,
					struct process *process, struct sample_space *space)
{
	struct sample_record *record = &space->record;

	start_sample(task, process, record);
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER) || !task->mm)
		return;
	if ((__u64)task->mm != process->mm) {
		record->flags = SAMPLE_IN_EXEC;
		return;
	}
	if (!read_user_registers(task, &record->registers))
		return;
	record->flags = SAMPLE_USER;
	record->thread_pointer = thread_pointer(task);
	take_python_stack(target, task, process, space);
	if (settings.copy_stacks)
		measure_stack(target, task, record);
}

/* Whether the process has mapped code since its last sample, which the daemon should open now. */
static __always_inline bool has_new_code(struct task_struct *task, struct process *process)
{
	__u64 exec_vm = task->mm->exec_vm;

	if (!exec_vm || exec_vm == process->sampled_exec_vm)
		return false;
	process->sampled_exec_vm = exec_vm;
	return true;
}

static __always_inline bool send_sample(const struct target *target, struct sample_space *space,
					bool urgent)
{
	struct sample_record *head = &space->record;
	struct bpf_dynptr record;
	struct copy copy = {target, space, &record};
	__u64 kernel = at_most(head->kernel_frames, MAX_KERNEL_FRAMES) * sizeof(__u64);
	__u64 python =
		at_most(head->python_frames, MAX_PYTHON_FRAMES) * sizeof(struct python_frame);

	if (!begin_record(&copy, sizeof(*head) + kernel + python + head->stack_bytes))
		return false;
	append(&copy, head, sizeof(*head));
	append(&copy, space->kernel_frames, kernel);
	append(&copy, space->python.frames, python);
	append_stack(&copy, (struct span){head->registers.sp - RED_ZONE, head->stack_bytes});
	return close_record(target, &record, true,
			    wake_flags(urgent || head->flags & SAMPLE_NEW_THREAD));
}
