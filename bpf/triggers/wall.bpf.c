/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Wall time: samples the threads that are not on a CPU. It may sleep, to read their memory.
 * Meanwhile an entry of a hash map can be freed and reused, so no pointer to one is kept that long.
 */
#include "core/remote.h"
#include "core/sample.h"
#include "core/waiting.h"

#define PF_EXITING 0x00000004

#define MAX_READS 3
#define VISIT_AGAIN 1	/* an iterator's result */
#define NO_WAIT (~0ULL) /* a count of switches that no thread has */

/* An unchanged stack is reported in each full round, but no more often than this. */
#define REPEAT_EVERY_NS 1900000000

struct wall_space {
	struct sample_space sample;
	__u32 slot;
	bool visit_again;
	struct process process; /* a copy */
	struct remote remote;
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
	struct remote *remote = &target->space->remote;
	/* No read is longer than a page. */
	__u32 must_wait =
		remote_must_wait(remote, address) | remote_must_wait(remote, address + size - 1);

	/*
	 * The first fails, and leaves zeros. The second does nothing if it is given a flag. A
	 * branch at each read would be too much for the verifier.
	 */
	bpf_probe_read_kernel(out, size, NULL);
	return budget_charge(
		&target->space->sample.budget, size,
		bpf_copy_from_user_task(out, size, (void *)address, target->task, must_wait));
}

static __always_inline bool out_of_budget(const struct target *target)
{
	return budget_is_spent(&target->space->sample.budget);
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

	if (!keep || space->remote.awaited ||
	    (space->sample.record.flags & SAMPLE_USER && !is_same_wait(target)))
		return false;
	return bpf_ringbuf_output(&ring, space->record, size, flags) == 0;
}

static __noinline void finish_sample(struct target *target)
{
	struct sample_space *space = &target->space->sample;
	struct task_struct *task = target->task;
	long size = 0;

	if (settings.copy_stacks)
		size = bpf_get_task_stack(task, space->kernel_frames, sizeof(space->kernel_frames),
					  0);
	space->record.kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	space->record.state = shown_state(space->wall_state, space->record.flags);

	space->sent = send_sample(target, space, has_new_code(task, &target->space->process));
}

static __noinline void read_thread(struct target *target)
{
	struct sample_space *space = &target->space->sample;

	space->switches = switches_of(target->task);
	if (!is_same_wait(target))
		return;
	take_sample(target, target->task, &target->space->process, space);
	finish_sample(target);
}

/* Sends time for which there is no stack, and why. */
static __noinline bool send_time(struct target *target, __u32 count, enum thread_state state,
				 enum sample_flag why)
{
	struct sample_record *record = &target->space->sample.record;

	start_sample(target->task, &target->space->process, record);
	record->count = count;
	record->state = state;
	record->flags = why;
	return bpf_ringbuf_output(&ring, record, sizeof(*record), wake_flags(false)) == 0;
}

static __always_inline struct wall_wait *wait_of(const struct target *target)
{
	return &control.wall.waits[at_most(target->space->slot, MAX_WALKERS - 1)];
}

/* False if a walker that was given up on is still waiting for this process. */
static __noinline bool begin_reading(struct target *target)
{
	struct wall_space *space = target->space;
	struct wall_wait *wait = wait_of(target);

	wait->process = 0;
	for (int slot = 0; slot < MAX_WALKERS; slot++)
		if (control.wall.waits[slot].process == space->process.who.process)
			return false;
	wait->process = space->process.who.process;
	budget_start(&space->sample.budget, bpf_ktime_get_ns() + NS_AT_LEISURE);
	remote_begin(&space->remote, target->task->mm,
		     hash_mix(control.wall.round_started_at, target->task->pid), wait->failed);
	return true;
}

/* Keeps what was learnt of the process, or else says what the walker has to wait for. */
static __noinline bool end_reading(struct target *target)
{
	const struct process *copy = &target->space->process;
	struct wall_wait *wait = wait_of(target);
	struct process *process;

	if (target->space->remote.awaited) {
		wait->address = target->space->remote.awaited - PAGE_AWAITED;
		wait->tid = visible_id(target->task);
		target->space->visit_again = true;
		return false;
	}
	wait->process = 0;
	process = process_of(target->task);
	if (process && process->who.image == copy->who.image) {
		process->runtime_ref = copy->runtime_ref;
		process->search = copy->search;
		process->sampled_exec_vm = copy->sampled_exec_vm;
		process->collection = copy->collection;
		process->state_slot = copy->state_slot;
		if (!target->space->sample.budget.deadline)
			process->spent_round = control.wall.round_started_at;
	}
	return true;
}

static __always_inline bool send_unread(struct target *target, enum sample_flag why)
{
	struct sample_space *space = &target->space->sample;

	return send_time(target, space->record.count, space->wall_state, why);
}

/*
 * Sends the thread's stack, or if there is none to be had, its time alone. Count and state are in
 * the space, since the verifier would walk all of the reading once for each value on the stack.
 */
static __always_inline bool send_stack(struct target *target)
{
	struct sample_space *space = &target->space->sample;

	space->sent = false;
	/* Or a process with many such threads would leave no rounds for the others. */
	if (target->space->process.spent_round == control.wall.round_started_at)
		return send_unread(target, SAMPLE_OVER_BUDGET);
	if (!begin_reading(target))
		return send_unread(target, SAMPLE_STUCK);
	read_thread(target);
	if (!end_reading(target) || space->sent || is_same_wait(target))
		return space->sent;

	/* In a loop here, the verifier would walk all of the reading several times over. */
	target->space->visit_again = ++target->space->remote.attempts < MAX_READS &&
				     state_of(target->task) != STATE_RUNNING;
	return !target->space->visit_again && send_unread(target, SAMPLE_TORN);
}

/* With no selection, only Python's waiting is of interest. */
static __noinline bool is_wanted(struct target *target)
{
	struct process *process = &target->space->process;
	struct mm_struct *mm = target->task->mm;

	if (!settings.every_process)
		return true;
	if (!process->runtime_ref.fingerprint && (__u64)mm == process->mm &&
	    !search_is_settled(&process->search, mm) && begin_reading(target)) {
		locate_interpreter(target, mm, process, &target->space->sample.locate);
		if (!end_reading(target))
			return false;
	}
	return process->runtime_ref.fingerprint;
}

static __noinline struct waiter *waiter_of(const struct target *target)
{
	struct waiter *waiter = bpf_map_lookup_elem(&waiters, &(__u32){target->task->pid});

	return waiter && waiter->who.image == target->space->process.who.image ? waiter : NULL;
}

/* Brings the thread's clocks up to date, after accounting for all that its last stack stood for. */
static __noinline struct waiter *meet_thread(const struct target *target, enum thread_state state)
{
	const struct process *process = &target->space->process;
	struct waiter *waiter = waiter_of(target);
	struct task_struct *task = target->task;
	struct clocks clocks = read_clocks(task, bpf_ktime_get_ns());
	__u32 key = task->pid;

	if (waiter) {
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

static __always_inline __s64 *credit_of(struct waiter *waiter, enum thread_state state)
{
	return is_blocked(state) ? &waiter->blocked_ns : &waiter->queued_ns;
}

static __always_inline bool stack_is_sent(const struct waiter *waiter)
{
	return waiter->sent_epoch == control.wall.epoch &&
	       waiter->sent_switches == waiter->seen.switches;
}

static __noinline void note_sent(const struct target *target)
{
	const struct sample_space *space = &target->space->sample;
	struct waiter *waiter = waiter_of(target);
	enum thread_state state = space->wall_state;

	if (!waiter)
		return;
	*credit_of(waiter, state) -= (__s64)(space->record.count * settings.wall_period_ns);
	waiter->sent_at = waiter->seen.now;
	if (!space->sent)
		return;
	waiter->sent_switches = space->switches;
	waiter->sent_epoch = control.wall.epoch;
	waiter->sent_flags = space->record.flags;
	if (is_blocked(state) && stack_is_sent(waiter))
		waiter->pending = state;
}

static __always_inline void visit_changed(struct target *target)
{
	enum thread_state state = state_of(target->task);
	struct waiter *waiter = meet_thread(target, state);
	__u32 count;

	if (!waiter)
		return;
	count = samples_in(waiter->unseen_ns);
	if (count && send_time(target, count, STATE_SLEEPING, SAMPLE_TORN))
		waiter->unseen_ns = 0;
	count = samples_in(*credit_of(waiter, state));
	if (state == STATE_RUNNING || !count)
		return;

	if (stack_is_sent(waiter)) {
		send_repeat(waiter, credit_of(waiter, state), state);
		if (is_blocked(state))
			waiter->pending = state;
		return;
	}
	target->space->sample.record.count = count;
	target->space->sample.wall_state = state;
	if (send_stack(target))
		note_sent(target);
	else if (!target->space->visit_again)
		control.wall.deferred++;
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
		watched->activity = ALWAYS_WOKEN;
}

SEC("iter.s/task")
int sample_waiting(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct target target = {.task = task};
	__u32 key, slot = control.wall.slot;
	struct process *process;
	struct waiter *waiter;
	bool wanted;

	if (!task || !task->mm)
		return 0;
	control.wall.progress++;
	key = task->pid;
	process = process_of(task);
	if (!process) {
		forget_waiter(key); /* it may have left the selection */
		return 0;
	}
	waiter = bpf_map_lookup_elem(&waiters, &key);
	if (waiter && visit_unchanged(task, waiter)) {
		watch(task, waiter->tid, waiter->sent_switches);
		return 0;
	}

	target.space = bpf_map_lookup_elem(&wall_spaces, &slot);
	if (!target.space || task->flags & (PF_EXITING | PF_KTHREAD) || !is_current_walker())
		return 0;
	target.space->slot = slot;
	target.space->visit_again = false;
	target.space->process = *process;
	wanted = is_wanted(&target);
	if (wanted && !(task->flags & PF_EXITING))
		visit_changed(&target);
	if (target.space->visit_again)
		return VISIT_AGAIN;

	waiter = waiter_of(&target);
	if (!wanted)
		watch(task, 0, switches_of(task));
	else
		watch(task, 0, waiter && waiter->pending ? waiter->sent_switches : NO_WAIT);
	return 0;
}
