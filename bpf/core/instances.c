/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Walks a thread's frames in each of its process's interpreters. A walk fills the array of frames
 * from its start, so those of earlier walks are parked at its end meanwhile.
 */
#include "arch/arch.h"
#include "core/sample.h"

#define LAST_FRAME (MAX_PYTHON_FRAMES - 1)

struct tour {
	const struct target *target;
	struct task_struct *task;
	struct process *process;
	struct sample_space *space;
};

struct label_tables *label_tables(void)
{
	return settings.reads_labels ? &labelling : NULL;
}

struct label_tables *label_tables_for(const struct target *target)
{
	return &labelling;
}

struct walk_parts walk_parts_of(const struct target *target)
{
	struct sample_space *space = sample_space_of(target);

	return (struct walk_parts){&space->build, &space->python, &space->walker};
}

static long park_frame(__u32 index, struct tour *tour)
{
	struct python_thread *thread = &tour->space->python;

	thread->frames[at_most(LAST_FRAME - tour->space->parked++, LAST_FRAME)] =
		thread->frames[at_most(--thread->frame_count, LAST_FRAME)];
	return LOOP_CONTINUE;
}

static long unpark_frame(__u32 index, struct tour *tour)
{
	struct python_thread *thread = &tour->space->python;

	thread->frames[at_most(thread->frame_count++, LAST_FRAME)] =
		thread->frames[at_most(LAST_FRAME - --tour->space->parked, LAST_FRAME)];
	return LOOP_CONTINUE;
}

static __noinline void begin_tour(struct tour *tour)
{
	struct sample_space *space = tour->space;
	struct sample_record *record = &space->record;
	struct python_thread *thread = &space->python;
	const struct process *process = tour->process;
	const struct instance_list *list = NULL;

	if (process->search.listed_under)
		list = bpf_map_lookup_elem(&hints, &process->search.listed_under);
	space->list.count = 1;
	space->list.refs[0] = process->runtime_ref;
	if (list)
		space->list = *list;

	thread->id = thread_ident(tour->target, tour->task);
	thread->pointer = record->thread_pointer = thread_pointer(tour->task);
	thread->main_id = thread_ident(tour->target, tour->task->group_leader);
	thread->stack_pointer = record->registers.sp;
	thread->stack_size = stack_size_from(tour->task, thread->stack_pointer);
	thread->stack_end = record->flags & SAMPLE_VFORKED ? 0 : own_stack_end(tour->task);
	thread->instruction_pointer = record->registers.ip;
	thread->futex = awaited_futex(&record->registers);
	thread->image = process->who.image;
	bpf_probe_read_kernel(thread->program, sizeof(thread->program),
			      tour->task->mm->exe_file->f_path.dentry->d_name.name);
	thread->is_alone = tour->task->signal->live.counter == 1;
	thread->wants_gil = settings.mode == MODE_WALL || settings.mode == MODE_GIL;
	thread->may_sleep = tour->task != bpf_get_current_task_btf();
	record->thread_state = thread->frame_count = thread->findings.size = space->parked = 0;
}

static __noinline bool begin_walk(struct tour *tour, __u32 index)
{
	struct sample_space *space = tour->space;
	struct python_thread *thread = &space->python;
	const struct runtime_ref *ref = &space->list.refs[at_most(index, MAX_INSTANCES - 1)];
	const struct runtime_build *known = bpf_map_lookup_elem(&interpreters, &ref->fingerprint);

	if (!known)
		return false;
	space->build = *known;
	space->memos.header = ref->header;
	load_memos(tour->task, tour->process, &space->memos);
	if (thread->frame_count)
		repeat(thread->frame_count, park_frame, tour);

	thread->bias = space->memos.header - space->build.header;
	thread->walk_number++;
	thread->state = thread->flags = 0;
	return true;
}

static __noinline void end_walk(struct tour *tour)
{
	struct sample_space *space = tour->space;
	struct sample_record *record = &space->record;
	const struct python_thread *thread = &space->python;

	store_memos(tour->task, tour->process, &space->memos);
	space->instances[at_most(record->instances++, MAX_INSTANCES - 1)] =
		(struct instance_frames){space->memos.header, space->build.kind,
					 thread->frame_count};
	record->flags |= SAMPLE_INTERPRETER | thread->flags;
	record->thread_ident = thread->id;
	record->thread_state = record->thread_state ?: thread->state;
	if (space->parked && (thread->frame_count || thread->flags & SAMPLE_PYTHON_CUT))
		record->flags |= SAMPLE_NESTED;
	if (space->parked + thread->frame_count > MAX_PYTHON_FRAMES)
		record->flags |= SAMPLE_PYTHON_CUT;
}

static long walk_instance(__u32 index, struct tour *tour)
{
	struct sample_space *space = tour->space;

	if (!begin_walk(tour, index))
		return LOOP_CONTINUE;
	runtime_walk(tour->target, &space->memos.process, &space->memos.thread);
	end_walk(tour);
	return LOOP_CONTINUE;
}

/* What one walk lacks could belong anywhere among the frames of the others. */
static bool has_doubt(__u32 flags)
{
	return flags & (SAMPLE_NO_THREAD | SAMPLE_NO_FRAMES) ||
	       (flags & SAMPLE_NESTED && flags & SAMPLE_PYTHON_CUT);
}

static __noinline void end_tour(struct tour *tour)
{
	struct sample_space *space = tour->space;
	struct sample_record *record = &space->record;

	if (record->instances > 1 && has_doubt(record->flags))
		space->python.frame_count = 0;
	else if (space->parked)
		repeat(space->parked, unpark_frame, tour);
	record->python_frames = space->python.frame_count;
	record->finding_words = space->python.findings.size / sizeof(__u64);
	if (!space->budget.deadline)
		record->flags |= SAMPLE_OVER_BUDGET;
}

void take_python_stack(const struct target *target, struct task_struct *task,
		       struct process *process, struct sample_space *space)
{
	struct tour tour = {target, task, process, space};

	begin_tour(&tour);
	repeat(at_most(space->list.count, MAX_INSTANCES), walk_instance, &tour);
	end_tour(&tour);
}
