/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Wall time: samples the threads that are not on a CPU. It may sleep, to read their memory.
 * Some functions are kept out of line: 6.1 allows a chain of calls only 512 bytes of stack.
 */
#include "lib/repeat.h"
#include "lib/sample.h"

#define PF_EXITING 0x00000004

#define MAX_READS 3
#define NO_WAIT (~0ULL) /* a count of switches that no thread has */

/* An unchanged stack is reported in each full round, but no more often than this. */
#define REPEAT_EVERY_NS 1900000000

struct wall_space {
	struct sample_space sample;
	__u8 record[sizeof(struct code_record) + 2 * MAX_TEXT_BYTES + MAX_LINE_TABLE_BYTES];
};

/* Without a type, since the kernel takes no BTF for a value this large. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wall_space));
	__uint(max_entries, MAX_WALKERS);
} wall_spaces SEC(".maps");

static const struct waiter no_waiter = {};

struct target {
	struct task_struct *task;
	struct wall_space *space;
};

static __always_inline bool read_memory(const struct target *target, void *out, __u32 size,
					__u64 address)
{
	return bpf_copy_from_user_task(out, size, (void *)address, target->task, 0) == 0;
}

/* A record is put together aside. In the ring buffer, a stuck page would hold up all behind it. */
static __always_inline bool open_record(const struct target *target, __u32 size,
					struct bpf_dynptr *record)
{
	bpf_dynptr_from_mem(target->space->record, sizeof(target->space->record), 0, record);
	return true;
}

static __always_inline bool is_same_wait(const struct target *target)
{
	struct task_struct *task = target->task;

	return !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) &&
	       switches_of(task) == target->space->sample.switches;
}

/* What was read of a thread that ran meanwhile is torn. */
static __always_inline bool close_record(const struct target *target, struct bpf_dynptr *record,
					 bool keep, __u64 flags)
{
	struct wall_space *space = target->space;
	__u64 size = at_most(space->sample.written, sizeof(space->record));

	if (!keep || (space->sample.record.flags & SAMPLE_USER && !is_same_wait(target)))
		return false;
	return bpf_ringbuf_output(&ring, space->record, size, flags) == 0;
}

struct reading {
	struct target target;
	struct process *process;
};

static long try_reading(__u32 attempt, struct reading *reading)
{
	struct sample_space *space = &reading->target.space->sample;
	struct task_struct *task = reading->target.task;
	long size = 0;

	space->switches = switches_of(task);
	if (!is_same_wait(&reading->target))
		return LOOP_CONTINUE;
	take_sample(&reading->target, task, reading->process, space);
	if (settings.copy_stacks)
		size = bpf_get_task_stack(task, space->kernel_frames, sizeof(space->kernel_frames),
					  0);
	space->record.kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	space->record.state = shown_state(space->wall_state, space->record.flags);

	space->sent = send_sample(&reading->target, space, has_new_code(task, reading->process));
	return space->sent || is_same_wait(&reading->target) ? LOOP_BREAK : LOOP_CONTINUE;
}

/* Sends time for which there is no stack, and why. */
static __noinline bool send_time(struct reading *reading, __u32 count, enum thread_state state,
				 enum sample_flag why)
{
	struct sample_record *record = &reading->target.space->sample.record;

	start_sample(reading->target.task, reading->process, record);
	record->count = count;
	record->state = state;
	record->flags = why;
	return bpf_ringbuf_output(&ring, record, sizeof(*record), wake_flags(false)) == 0;
}

/* Sends the thread's stack, or if there is none to be had, its time alone. */
static __always_inline bool send_stack(struct reading *reading, struct waiter *waiter, __u32 count,
				       enum thread_state state)
{
	struct sample_space *space = &reading->target.space->sample;
	struct process *process = reading->process;
	bool is_stuck = process->being_read;

	space->record.count = count;
	space->wall_state = state;
	space->sent = false;
	if (!is_stuck) {
		process->being_read = true;
		bpf_loop(MAX_READS, try_reading, reading, 0);
		process->being_read = false;
		if (space->sent) {
			waiter->sent_switches = space->switches;
			waiter->sent_epoch = control.wall.epoch;
			waiter->sent_flags = space->record.flags;
			return true;
		}
		if (is_same_wait(&reading->target))
			return false;
	}
	return send_time(reading, count, state, is_stuck ? SAMPLE_STUCK : SAMPLE_TORN);
}

/* With no selection, only Python's waiting is of interest. */
static __noinline bool is_wanted(struct reading *reading)
{
	struct process *process = reading->process;
	struct mm_struct *mm = reading->target.task->mm;

	if (!settings.every_process)
		return true;
	if (!process->recipe.fingerprint && !process->being_read && (__u64)mm == process->mm) {
		process->being_read = true;
		locate_interpreter(&reading->target, mm, process,
				   &reading->target.space->sample.locate);
		process->being_read = false;
	}
	return process->recipe.fingerprint;
}

/* Brings the thread's clocks up to date, after accounting for all that its last stack stood for. */
static __noinline struct waiter *meet_thread(struct task_struct *task, struct process *process,
					     struct waiter *waiter, enum thread_state state)
{
	struct clocks clocks = read_clocks(task, bpf_ktime_get_ns());
	__u32 key = task->pid;

	if (waiter && waiter->who.image == process->who.image) {
		waiter->who = process->who; /* it may have moved to another cgroup */
		waiter_advance(waiter, &clocks, state);
		return waiter;
	}
	bpf_map_update_elem(&waiters, &key, &no_waiter, BPF_ANY);
	waiter = bpf_map_lookup_elem(&waiters, &key);
	if (!waiter) {
		count_loss(LOSS_THREAD_TABLE_FULL);
		return NULL;
	}
	waiter->who = process->who;
	waiter->tid = visible_id(task);
	waiter_start(waiter, &clocks, state);
	/* The first round over thousands of threads takes many periods. */
	if (is_blocked(state) && task->start_time < control.wall.round_started_at)
		waiter->blocked_ns += (__s64)(clocks.now - control.wall.round_started_at);
	return waiter;
}

static __always_inline void visit_changed(struct reading *reading, struct waiter *waiter)
{
	struct task_struct *task = reading->target.task;
	enum thread_state state = state_of(task);
	__s64 *credit;
	__u32 count;

	waiter = meet_thread(task, reading->process, waiter, state);
	if (!waiter)
		return;
	count = samples_in(waiter->unseen_ns);
	if (count && send_time(reading, count, STATE_SLEEPING, SAMPLE_TORN))
		waiter->unseen_ns = 0;
	if (state == STATE_RUNNING)
		return;
	credit = is_blocked(state) ? &waiter->blocked_ns : &waiter->queued_ns;
	count = samples_in(*credit);
	if (!count)
		return;

	if (waiter->sent_epoch == control.wall.epoch &&
	    waiter->sent_switches == waiter->seen.switches) {
		send_repeat(waiter, credit, state);
	} else if (send_stack(reading, waiter, count, state)) {
		*credit -= (__s64)(count * settings.wall_period_ns);
		waiter->sent_at = waiter->seen.now;
	} else {
		control.wall.deferred++;
	}
	if (is_blocked(state) && waiter->sent_epoch == control.wall.epoch &&
	    waiter->sent_switches == waiter->seen.switches)
		waiter->pending = state;
}

/* The common case by far: it is where it was. This reads neither its memory nor any clock. */
static __always_inline bool visit_unchanged(struct task_struct *task, struct waiter *waiter)
{
	__u64 now = control.wall.round_started_at;

	if (!waiter->pending)
		return false;
	if (task->__state == TASK_RUNNING || switches_of(task) != waiter->sent_switches) {
		end_wait(waiter);
		return false;
	}
	if (waiter->sent_epoch != control.wall.epoch) {
		waiter->pending = 0;
		return false;
	}
	still_blocked_at(waiter, now);
	if (control.wall.flush || now - waiter->sent_at >= REPEAT_EVERY_NS)
		send_repeat(waiter, &waiter->blocked_ns, waiter->pending);
	return true;
}

/* A walker that was given up on may come back to life in the middle of another's round. */
static __noinline bool is_current_walker(void)
{
	__u32 tid = viewpoint.level ? visible_id((void *)bpf_get_current_task())
				    : (__u32)bpf_get_current_pid_tgid();

	return tid == control.wall.walker;
}

/* Puts the thread on the watch list. The next round visits it unless it is still in this wait. */
static __noinline void watch(struct task_struct *task, __u32 tid, __u64 switches)
{
	__u32 index = control.wall.next_watched++;
	struct watched *watched = bpf_map_lookup_elem(&watch_list, &index);

	if (!watched)
		return;
	*watched = (struct watched){(__u64)task, activity_of((__u64)task), task->pid,
				    tid ?: visible_id(task)};
	if (task->__state == TASK_RUNNING || switches_of(task) != switches)
		watched->activity = ALWAYS_STIRRED;
}

SEC("iter.s/task")
int sample_waiting(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct reading reading = {.target.task = task};
	__u32 key, slot = control.wall.slot;
	struct waiter *waiter;

	if (!task || !task->mm)
		return 0;
	control.wall.progress++;
	key = task->pid;
	reading.process = process_of(task);
	if (!reading.process) {
		forget_waiter(key); /* it may have left the selection */
		return 0;
	}
	waiter = bpf_map_lookup_elem(&waiters, &key);
	if (waiter && visit_unchanged(task, waiter)) {
		watch(task, waiter->tid, waiter->sent_switches);
		return 0;
	}

	if (task->flags & (PF_EXITING | PF_KTHREAD) || !is_current_walker())
		return 0;
	reading.target.space = bpf_map_lookup_elem(&wall_spaces, &slot);
	if (!reading.target.space)
		return 0;
	if (!is_wanted(&reading)) {
		watch(task, 0, switches_of(task));
		return 0;
	}
	visit_changed(&reading, waiter);
	waiter = bpf_map_lookup_elem(&waiters, &key);
	watch(task, 0, waiter && waiter->pending ? waiter->sent_switches : NO_WAIT);
	return 0;
}
