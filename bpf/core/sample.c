/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/sample.h"

#include "arch/arch.h"

static __u64 cache_owner(struct task_struct *task, const struct process *process)
{
	return hash_mix(hash_mix(process->who.image, task->start_time), task->pid);
}

static struct cached_thread *cached_thread_of(struct task_struct *task)
{
	return bpf_map_lookup_elem(&thread_memos, &(__u32){(__u32)task->pid % CACHED_THREADS});
}

static __noinline void load_thread_memo(struct task_struct *task, const struct process *process,
					union thread_memo *memo)
{
	struct cached_thread *cached = cached_thread_of(task);

	__builtin_memset(memo, 0, sizeof(*memo));
	if (cached && cached->owner == cache_owner(task, process))
		*memo = cached->memo;
}

static __noinline void store_thread_memo(struct task_struct *task, const struct process *process,
					 const union thread_memo *memo)
{
	struct cached_thread *cached = cached_thread_of(task);

	if (cached)
		*cached = (struct cached_thread){cache_owner(task, process), *memo};
}

static __noinline bool find_build(const struct target *target, struct task_struct *task,
				  struct process *process, struct sample_space *space)
{
	const struct runtime_build *known;

	locate_interpreter(target, task->mm, process, &space->locate);
	if (!process->runtime_ref.fingerprint)
		return false;
	known = bpf_map_lookup_elem(&interpreters, &process->runtime_ref.fingerprint);
	if (known)
		space->build = *known;
	return known;
}

static void take_python_stack(const struct target *target, struct task_struct *task,
			      struct process *process, struct sample_space *space)
{
	struct sample_record *record = &space->record;
	struct python_thread *thread = &space->python;

	thread->id = record->thread_ident = thread_ident(target, task);
	thread->stack_pointer = record->registers.sp;
	thread->instruction_pointer = record->registers.ip;
	thread->futex = awaited_futex(&record->registers);
	thread->bias = process->runtime_ref.header - space->build.header;
	thread->image = process->who.image;
	thread->walk_number++;
	thread->wants_gil = settings.mode != MODE_CPU;
	thread->may_sleep = task != bpf_get_current_task_btf();
	thread->state = thread->flags = thread->frame_count = 0;

	load_thread_memo(task, process, &space->memo);
	runtime_walk(target, &space->build, thread, &space->walker, &process->memo, &space->memo);
	store_thread_memo(task, process, &space->memo);

	record->runtime = space->build.kind;
	record->flags |= SAMPLE_INTERPRETER | thread->flags;
	if (!space->budget.deadline)
		record->flags |= SAMPLE_OVER_BUDGET;
	record->python_frames = thread->frame_count;
	record->thread_state = thread->state;
}

void start_sample(struct task_struct *task, struct process *process, struct sample_record *record)
{
	fill_head(&record->head, RECORD_SAMPLE, task, process);
	bpf_core_read(record->thread_comm, sizeof(record->thread_comm), &task->comm);
	record->flags = record->kernel_frames = record->python_frames = record->stack_bytes = 0;
}

void take_sample(const struct target *target, struct task_struct *task, struct process *process,
		 struct sample_space *space)
{
	struct sample_record *record = &space->record;

	start_sample(task, process, record);
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER) || !task->mm)
		return;
	if ((__u64)task->mm != process->mm) {
		record->flags = SAMPLE_IN_EXEC;
		return;
	}
	/* They are as they were when the task last entered the kernel. */
	if (bpf_probe_read_kernel(&record->registers, sizeof(record->registers),
				  (void *)bpf_task_pt_regs(task)))
		return;
	record->flags = SAMPLE_USER;
	if (find_build(target, task, process, space))
		take_python_stack(target, task, process, space);
	if (settings.copy_stacks)
		measure_stack(target, task, record);
}

bool has_new_code(struct task_struct *task, struct process *process)
{
	__u64 exec_vm = task->mm->exec_vm;

	if (!exec_vm || exec_vm == process->sampled_exec_vm)
		return false;
	process->sampled_exec_vm = exec_vm;
	return true;
}
