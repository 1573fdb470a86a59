/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sampler: runs on every CPU, each time its perf event overflows. */
#include "core/cost.h"
#include "core/current.h"
#include "core/sample.h"
#include "core/tick.h"

DEFINE_MAP(cpu_space, PERCPU_ARRAY, __u32, struct sample_space, 1, 0);

static __always_inline bool open_record(const struct target *target, __u32 size,
					struct bpf_dynptr *record)
{
	if (bpf_ringbuf_reserve_dynptr(&ring, size, 0, record) == 0)
		return true;
	bpf_ringbuf_discard_dynptr(record, BPF_RB_NO_WAKEUP);
	return false;
}

static __always_inline bool close_record(const struct target *target, struct bpf_dynptr *record,
					 bool keep, __u64 flags)
{
	if (keep)
		bpf_ringbuf_submit_dynptr(record, flags);
	else
		bpf_ringbuf_discard_dynptr(record, flags);
	return keep;
}

static __always_inline bool counts_in_mode(__u32 flags, const struct process *process)
{
	if (settings.mode == MODE_GIL)
		return flags & SAMPLE_HOLDS_GIL;
	return settings.mode != MODE_WALL || !settings.every_process ||
	       process->runtime_ref.fingerprint;
}

/* Only the daemon knows whether that is because it is no Python, or a loss. */
static __always_inline bool holder_is_unknown(__u32 flags)
{
	return settings.mode == MODE_GIL && flags & SAMPLE_USER &&
	       (!(flags & SAMPLE_INTERPRETER) || flags & SAMPLE_NO_THREAD);
}

static __always_inline bool first_without_gil(__u32 flags, struct process *process)
{
	if (!(flags & SAMPLE_NO_GIL) || process->has_no_gil)
		return false;
	process->has_no_gil = true;
	return true;
}

SEC("perf_event")
int sample_cpu(struct bpf_perf_event_data *event)
{
	TIMED_FROM(now, count_sampler_time);
	struct task_struct *task = bpf_get_current_task_btf();
	struct process *process = control.sampling ? process_of(task) : NULL;
	struct sample_space *space = bpf_map_lookup_elem(&cpu_space, &(__u32){0});
	struct kernel_cost *cost = kernel_cost();
	__u32 periods = control.stride;
	struct target target;
	bool urgent;

	if (cost && task->pid && settings.by_timer)
		cost->interrupts++;
	if (settings.by_timer)
		periods = weigh_tick(task, process, now, event->sample_period);
	if (!process || !periods || !space)
		return 0;

	space->record.count = periods;
	target.budget = &space->budget;
	budget_start(target.budget, now + NS_IN_INTERRUPT);
	take_sample(&target, task, process, space);
	space->record.state = STATE_RUNNING;
	urgent = has_new_code(task, process);
	if (!counts_in_mode(space->record.flags, process)) {
		if (!urgent && !holder_is_unknown(space->record.flags) &&
		    !first_without_gil(space->record.flags, process))
			return 0;
		space->record.flags |= SAMPLE_UNCOUNTED;
		space->record.stack_bytes = 0;
	}

	if (settings.copy_stacks && interrupted_kernel(event)) {
		long size =
			bpf_get_stack(event, space->kernel_frames, sizeof(space->kernel_frames), 0);

		space->record.kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	}
	shed_stack_if_crowded(&space->record);
	if (!send_sample(&target, space, urgent) && !(space->record.flags & SAMPLE_UNCOUNTED))
		count_losses(LOSS_RING_FULL, space->record.count);
	return 0; /* or perf would write a sample of its own */
}

/* A CPU that goes offline takes its perf event with it, and comes back without one. */
SEC("raw_tp/cpuhp_exit")
int note_hotplug(void *context)
{
	__sync_fetch_and_add(&control.cpu_changes, 1);
	return 0;
}
