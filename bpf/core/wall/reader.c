/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/wall/reader.h"

#define MAX_TORN_READS 3 /* of one thread in one round */

bool read_memory(const struct target *target, void *out, __u32 size, __u64 address)
{
	__u32 must_wait = remote_must_wait(&target->space->remote, address, size);

	/*
	 * The first fails, and leaves zeros. The second does nothing if it is given a flag. A
	 * branch at each read would be too much for the verifier.
	 */
	bpf_probe_read_kernel(out, size, NULL);
	return budget_charge(
		&target->space->sample.budget, size,
		bpf_copy_from_user_task(out, size, (void *)address, target->task, must_wait));
}

struct sample_space *sample_space_of(const struct target *target)
{
	return &target->space->sample;
}

struct target_handle target_handle(const struct target *target)
{
	return (struct target_handle){target->iterator, target->space->slot};
}

const struct target *target_by_handle(struct target_handle handle, struct target_room *room)
{
	struct bpf_iter__task *iterator = handle.pointer;
	struct wall_space *space = bpf_map_lookup_elem(&wall_spaces, &(__u32){handle.number});
	struct target *target = (void *)room;

	*target = (struct target){iterator->task, space, iterator};
	return target->task && space ? target : NULL;
}

/* Out of line, or each caller would need more stack. */
static __noinline __u64 read_word_apart(void *iterator, __u64 slot, __u64 address)
{
	struct target_room room;
	const struct target *target =
		target_by_handle((struct target_handle){iterator, slot}, &room);
	__u64 word = 0;

	if (target)
		read_memory(target, &word, sizeof(word), address);
	return word;
}

__u64 read_word(const struct target *target, __u64 address)
{
	return read_word_apart(target->iterator, target->space->slot, address);
}

bool out_of_budget(const struct target *target)
{
	return budget_is_spent(&target->space->sample.budget);
}

/* A record is put together aside. In the ring buffer, a stuck page would hold up all behind it. */
bool open_record(const struct target *target, struct bpf_dynptr *record, __u32 size)
{
	bpf_dynptr_from_mem(target->space->record, sizeof(target->space->record), 0, record);
	return true;
}

void discard_record(struct bpf_dynptr *record)
{
}

/* BPF has no fence, but an exchange is one: no read passes it, on any processor. */
static void fence(const struct target *target)
{
	__sync_val_compare_and_swap(&target->space->switches, 0, 0);
}

static bool is_same_wait(const struct target *target)
{
	struct task_struct *task = target->task;

	fence(target);
	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
		return false;
	fence(target);
	return switches_of(task) == target->space->switches;
}

/* What was read of a thread that ran meanwhile is torn. */
bool submit_record(const struct target *target, struct bpf_dynptr *record, __u64 size, __u64 flags)
{
	struct wall_space *space = target->space;

	if (space->remote.awaited ||
	    (space->sample.record.flags & SAMPLE_USER && !is_same_wait(target)))
		return false;
	return !bpf_ringbuf_output(&ring, space->record, at_most(size, sizeof(space->record)),
				   flags);
}

static __noinline void finish_sample(struct target *target)
{
	struct sample_space *space = &target->space->sample;
	struct task_struct *task = target->task;

	if (settings.copy_stacks)
		space->record.kernel_frames = frames_in(bpf_get_task_stack(
			task, space->kernel_frames, sizeof(space->kernel_frames), 0));
	space->record.state = shown_state(target->space->state, space->record.flags);
	space->record.waited_ns = time_off_cpu(task, space->record.head.time);

	target->space->sent =
		send_sample(target, space, has_new_code(task, &target->space->process));
}

static void read_thread(struct target *target)
{
	struct wall_space *space = target->space;

	space->switches = switches_of(target->task);
	if (!is_same_wait(target))
		return;
	take_sample(target, target->task, &space->process, &space->sample);
	finish_sample(target);
}

bool send_time(struct target *target, __u32 periods, enum thread_state state, enum sample_flag why)
{
	struct sample_record *record = &target->space->sample.record;

	start_sample(target->task, &target->space->process, record);
	record->periods = periods;
	record->state = state;
	record->flags = why;
	record->waited_ns = 0;
	return bpf_ringbuf_output(&ring, record, sizeof(*record), wake_flags(false)) == 0;
}

static struct wall_wait *wait_of(const struct target *target)
{
	return &control.wall.waits[at_most(target->space->slot, MAX_WALL_WORKERS - 1)];
}

/* Takes the worker's answer if this is the same visit again. */
static void resume_visit(struct wall_space *space, __u64 visit, bool failed)
{
	struct remote *remote = &space->remote;

	if (space->visit != visit) {
		space->visit = visit;
		space->torn_reads = remote->page_count = remote->lock_waits = 0;
	} else if (remote->awaited == PAGE_AWAITED) {
		remote->lock_waits++;
	} else if (remote->awaited) {
		remote->pages[remote->page_count++ % MAX_AWAITED_PAGES] =
			remote->awaited | (failed ? PAGE_FAILED : 0);
	}
	remote->awaited = remote->local_start = remote->local_end = 0;
}

/* False if a worker that was given up on is still waiting for this process. */
static __noinline bool begin_reading(struct target *target)
{
	struct wall_space *space = target->space;
	struct wall_wait *wait = wait_of(target);

	wait->process = 0;
	for (int slot = 0; slot < MAX_WALL_WORKERS; slot++)
		if (control.wall.waits[slot].process == space->process.who.process)
			return false;
	wait->process = space->process.who.process;
	budget_start(&space->sample.budget, bpf_ktime_get_ns() + NS_AT_LEISURE);
	space->remote.mm = (__u64)target->task->mm;
	resume_visit(space, hash_mix(control.wall.round_started_at, target->task->pid),
		     wait->failed);
	return true;
}

/* Keeps what was learnt of the process, or else says what the worker has to wait for. */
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
		process->memo = copy->memo;
		if (!target->space->sample.budget.deadline)
			process->spent_round = control.wall.round_started_at;
	}
	return true;
}

static __noinline bool send_unread(struct target *target, enum sample_flag why)
{
	return send_time(target, target->space->sample.record.periods, target->space->state, why);
}

/* The next reading would be of another wait. */
static __noinline bool put_off(struct wall_space *space, struct task_struct *task)
{
	struct waiter *waiter = waiter_of(task, &space->process);

	if (!waiter || !is_blocked(space->state) || !put_off_look(waiter))
		return false;
	space->sample.record.periods = 0;
	return true;
}

bool send_stack(struct target *target)
{
	struct wall_space *space = target->space;

	space->sent = false;
	/* Or a process with many such threads would leave no rounds for the others. */
	if (space->process.spent_round == control.wall.round_started_at)
		return send_unread(target, SAMPLE_OVER_BUDGET);
	if (!begin_reading(target))
		return send_unread(target, SAMPLE_STUCK);
	read_thread(target);
	if (!end_reading(target) || space->sent || is_same_wait(target))
		return space->sent;
	if (put_off(space, target->task))
		return true;

	/* In a loop here, the verifier would walk all of the reading several times over. */
	space->visit_again =
		++space->torn_reads < MAX_TORN_READS && state_of(target->task) != STATE_RUNNING;
	return !space->visit_again && send_unread(target, SAMPLE_TORN);
}

static __noinline void locate(struct target *target, struct mm_struct *mm)
{
	locate_interpreter(target, mm, &target->space->process, &target->space->sample.locate);
}

bool is_wanted(struct target *target)
{
	struct process *process = &target->space->process;
	struct mm_struct *mm = target->task->mm;

	if (!settings.every_process)
		return true;
	if (!process->runtime_ref.fingerprint && (__u64)mm == process->mm &&
	    !search_is_settled(&process->search, mm) && begin_reading(target)) {
		locate(target, mm);
		if (!end_reading(target))
			return false;
	}
	return process->runtime_ref.fingerprint;
}
