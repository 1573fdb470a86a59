/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sampler: runs on every CPU, each time its perf event overflows. */
#include "lib/current.h"
#include "lib/sample.h"
#include "lib/steal.h"

DEFINE_MAP(cpu_space, PERCPU_ARRAY, __u32, struct sample_space, 1, 0);
DEFINE_MAP(cpu_steal, PERCPU_ARRAY, __u32, struct steal, 1, 0);

/* Whether the process has mapped code since its last sample, which the daemon should open now. */
static __always_inline bool has_new_code(struct task_struct *task, struct process *process)
{
	__u64 exec_vm = task->mm->exec_vm;

	if (!exec_vm || exec_vm == process->sampled_exec_vm)
		return false;
	process->sampled_exec_vm = exec_vm;
	return true;
}

SEC("perf_event")
int sample_cpu(struct bpf_perf_event_data *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct process *process = process_of(task);
	struct target target = {};
	struct sample_space *space;
	struct steal *steal;
	__u32 zero = 0;

	if (!process || !control.sampling)
		return 0;
	space = bpf_map_lookup_elem(&cpu_space, &zero);
	steal = bpf_map_lookup_elem(&cpu_steal, &zero);
	if (!space || !steal)
		return 0;
	if (settings.cpu_period_ns && sample_was_stolen(steal, task, settings.cpu_period_ns))
		return 0;

	take_sample(&target, task, process, space);
	if (settings.copy_stacks && interrupted_kernel(event)) {
		long size =
			bpf_get_stack(event, space->kernel_frames, sizeof(space->kernel_frames), 0);

		space->record.kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	}
	send_sample(&target, space, has_new_code(task, process));
	return 0; /* or perf would write a sample of its own */
}

/* A CPU that goes offline takes its perf event with it, and comes back without one. */
SEC("raw_tp/cpuhp_exit")
int note_hotplug(void *context)
{
	__sync_fetch_and_add(&control.cpu_changes, 1);
	return 0;
}
