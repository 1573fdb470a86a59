/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/sample.h"

static __noinline bool has_interpreter(const struct target *target, struct task_struct *task,
				       struct process *process, struct sample_space *space)
{
	locate_interpreter(target, task->mm, process, &space->locate);
	return process->runtime_ref.fingerprint;
}

void start_sample(struct task_struct *task, struct process *process, struct sample_record *record)
{
	fill_head(&record->head, RECORD_SAMPLE, task, process);
	bpf_core_read(record->thread_comm, sizeof(record->thread_comm), &task->comm);
	record->started_at = task->start_time;
	record->flags = record->kernel_frames = record->python_frames = record->stack_bytes = 0;
	record->instances = record->finding_words = record->stack_hole = 0;
}

/* A child of vfork() lets its parent go on a moment before it gives up their memory. */
static __noinline bool has_left_program(struct task_struct *task, const struct process *process)
{
	if ((__u64)task->mm != process->mm)
		return true;
	return !task->vfork_done && (__u64)BPF_CORE_READ(task, real_parent, mm) == process->mm &&
	       (task->flags & PF_EXITING || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve));
}

void take_sample(const struct target *target, struct task_struct *task, struct process *process,
		 struct sample_space *space)
{
	struct sample_record *record = &space->record;

	start_sample(task, process, record);
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER) || !task->mm)
		return;
	if (has_left_program(task, process)) {
		record->flags = SAMPLE_IN_EXEC;
		return;
	}
	/* They are as they were when the task last entered the kernel. */
	if (bpf_probe_read_kernel(&record->registers, sizeof(record->registers),
				  (void *)bpf_task_pt_regs(task)))
		return;
	record->flags = SAMPLE_USER | (task->vfork_done ? SAMPLE_VFORKED : 0);
	if (has_interpreter(target, task, process, space))
		take_python_stack(target, task, process, space);
	/* Only the native stack tells in which order interpreters, or their parts, were called. */
	if (settings.copy_stacks || record->flags & (SAMPLE_NESTED | SAMPLE_MAY_BE_ASIDE))
		measure_stack(target, task, space);
}

bool has_new_code(struct task_struct *task, struct process *process)
{
	__u64 exec_vm = task->mm->exec_vm;

	if (!exec_vm || exec_vm == process->sampled_exec_vm)
		return false;
	process->sampled_exec_vm = exec_vm;
	return true;
}
