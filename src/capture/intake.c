#include "capture/intake.h"

#include "base/interner.h"
#include "base/log.h"

struct intake {
	struct tracker *tracker;
	struct thread_table *threads;
	struct stack_builder *stacks;
	struct aggregator *aggregator;
	bool told_no_gil, hints_at_tasks;

	/* Where each thread was last seen waiting. */
	struct interner waiters; /* (image, tid), numbered like `waits` */
	ARRAY(struct trace) waits;
};

struct intake *intake_new(struct tracker *tracker, struct thread_table *threads,
			  struct stack_builder *stacks, struct aggregator *aggregator)
{
	struct intake *intake = xnew(struct intake);

	*intake = (struct intake){tracker, threads, stacks, .aggregator = aggregator};
	return intake;
}

void intake_hint_at_tasks(struct intake *intake)
{
	intake->hints_at_tasks = true;
}

void intake_forget_waits(struct intake *intake)
{
	interner_clear(&intake->waiters);
	array_free(&intake->waits);
}

void intake_free(struct intake *intake)
{
	intake_forget_waits(intake);
	stack_builder_free(intake->stacks);
	free(intake);
}

/* Time that has no stack. The marker stands for Python frames too, so --python-only keeps it. */
static void give_up_stack(struct intake *intake, struct trace *trace, enum loss loss)
{
	struct profile *profile = aggregator_batch(intake->aggregator)->profile;
	frame_id unknown = profile_add_marker(profile, FRAME_PYTHON, MARKER_UNKNOWN);

	trace->stack = profile_add_stack(profile, (struct stack){&unknown, 1});
	trace->losses = LOSS_BIT(loss);
}

/* A sample that doesn't count in this mode still shows whether the kernel can read its process. */
static void take_notice(struct intake *intake, struct process *process,
			const struct raw_sample *raw)
{
	const struct sample_record *record = raw->record;
	enum loss loss = record->flags & SAMPLE_OVER_BUDGET ? LOSS_READ_BUDGET : LOSS_PYTHON_THREAD;

	if (record->flags & SAMPLE_NO_THREAD)
		aggregator_lose(intake->aggregator, loss, record->periods);
	if (record->flags & SAMPLE_USER &&
	    tracker_missed_interpreter(intake->tracker, process, record, raw->instances, &loss))
		aggregator_lose(intake->aggregator, loss, record->periods);
	if (record->flags & SAMPLE_NO_GIL && !TAKE(intake->told_no_gil, true))
		log_warning(
			"%s (%u) is free-threaded and runs with no GIL, so --mode gil finds nothing in it. Use --mode cpu",
			process->name, process->who.pid);
}

/* Whether the kernel has sent a waiting thread's time alone, and why. */
static bool is_unread(uint32_t flags, enum loss *why)
{
	if (flags & SAMPLE_TORN)
		*why = LOSS_WALL_TORN;
	else if (flags & SAMPLE_STUCK)
		*why = LOSS_WALL_STUCK;
	else if (flags & SAMPLE_OVER_BUDGET && !(flags & SAMPLE_USER))
		*why = LOSS_READ_BUDGET;
	else
		return false;
	return true;
}

static void remember_wait(struct intake *intake, const struct record_head *head,
			  const struct trace *trace)
{
	uint64_t key[] = {head->who.image, head->tid};
	uint32_t index = interner_add(&intake->waiters, key, sizeof(key));

	if (index == intake->waits.count)
		array_push(&intake->waits, *trace);
	intake->waits.items[index] = *trace;
}

static struct process *meet(struct intake *intake, const struct sample_record *record)
{
	struct process *process = tracker_sampled(intake->tracker, record);

	thread_table_sampled(intake->threads, aggregator_batch(intake->aggregator)->profile,
			     process, record);
	if (record->flags & SAMPLE_IN_GREENLET && TAKE(intake->hints_at_tasks, false))
		log_info("hint: %s (%u) runs greenlets. Add --tasks to see where they wait",
			 process->name, process->who.pid);
	return process;
}

struct trace intake_trace(struct intake *intake, const struct raw_sample *raw)
{
	const struct sample_record *record = raw->record;
	struct process *process = meet(intake, record);
	struct profile *profile = aggregator_profile_with_room(intake->aggregator);
	struct trace trace = {.holds_gil = record->flags & SAMPLE_HOLDS_GIL};
	enum loss why;

	if (profile) {
		char thread[COMM_SIZE] = "";

		memcpy(thread, record->thread_comm, COMM_SIZE - 1);
		trace.pid = record->head.who.pid;
		trace.tid = record->head.tid;
		trace.process = profile_add_string(profile, process->name);
		trace.thread = profile_add_string(profile, thread);
	}
	if (!profile || is_unread(record->flags, &why)) {
		give_up_stack(intake, &trace, profile ? why : LOSS_PROFILE_FULL);
		return trace;
	}
	trace.stack = stack_build(intake->stacks, aggregator_batch(intake->aggregator), process,
				  raw, &trace.losses);
	trace.phase = stack_builder_phase(intake->stacks);
	if (stack_builder_met_greenlet(intake->stacks))
		thread_table_met_greenlet(intake->threads, &record->head);
	trace.request = aggregator_take_findings(intake->aggregator, raw->findings, &trace.losses);
	return trace;
}

void intake_sample(struct intake *intake, const struct raw_sample *raw)
{
	const struct sample_record *record = raw->record;
	struct trace trace;

	if (record->flags & SAMPLE_UNCOUNTED) {
		take_notice(intake, meet(intake, record), raw);
		return;
	}
	trace = intake_trace(intake, raw);
	if (record->state == STATE_RUNNING)
		trace.sleeps = record->sleeps;
	else if (record->waited_ns)
		trace.waiting_since = record->head.time - record->waited_ns;
	if (record->state != STATE_RUNNING && !is_unread(record->flags, &(enum loss){0}))
		remember_wait(intake, &record->head, &trace);
	aggregator_add(intake->aggregator, &record->head, &trace, record->periods, record->state);
}

void intake_repeat(struct intake *intake, const struct repeat_record *record)
{
	const struct record_head *head = &record->head;
	struct trace trace = {.pid = head->who.pid, .tid = head->tid};
	uint64_t key[] = {head->who.image, head->tid};
	uint32_t index;

	if (interner_find(&intake->waiters, key, sizeof(key), &index))
		trace = intake->waits.items[index];
	else
		give_up_stack(intake, &trace, LOSS_WALL_STUCK);
	aggregator_add(intake->aggregator, head, &trace, record->periods, record->state);
}
