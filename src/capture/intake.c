#include "capture/intake.h"

#include "base/log.h"
#include "base/units.h"

#define MAX_PROFILE_BYTES MIB(512)

static void count_wait(void *context, struct wait wait, const struct record_head *head,
		       uint32_t count, enum thread_state state)
{
	static const char *const states[STATE_COUNT] = {"running", "runnable", "gil-wait",
							"io-wait", "sleeping"};
	struct intake *intake = context;
	struct profile *profile = intake->batch->profile;
	struct sample sample = {.stack = wait.stack,
				.count = count,
				.weight = count * profile_info(profile)->period};

	if (intake->wall && state < STATE_COUNT)
		wait.labels.text[LABEL_STATE] = profile_add_string(profile, states[state]);
	for (loss_set left = wait.losses; left; left &= left - 1)
		profile_edit_info(profile)->losses[__builtin_ctzll(left)] += count;
	admission_add(&intake->admission, profile, head, &sample, &wait.labels,
		      wait.flags & SAMPLE_HOLDS_GIL);
}

static struct profile *profile_with_room(void *context)
{
	struct profile *profile = ((struct intake *)context)->batch->profile;

	return profile_memory(profile) < MAX_PROFILE_BYTES ? profile : NULL;
}

static void count_loss(void *context, enum loss loss, uint64_t count)
{
	profile_edit_info(((struct intake *)context)->batch->profile)->losses[loss] += count;
}

/* Time that has no stack. The marker stands for Python frames too, so --python-only keeps it. */
static void give_up_stack(struct profile *profile, struct wait *wait, enum loss loss)
{
	struct frame marker = {
		.mapping = profile_add_mapping(profile, &(struct mapping){.kind = FRAME_PYTHON}),
		.name = profile_add_string(profile, MARKER_UNKNOWN),
	};
	frame_id unknown = profile_add_frame(profile, &marker);

	wait->stack = profile_add_stack(profile, (struct stack){&unknown, 1});
	wait->losses = LOSS_BIT(loss);
}

/* A sample that doesn't count in this mode still shows whether the kernel can read its process. */
static void take_notice(struct intake *intake, struct process *process,
			const struct sample_record *record)
{
	enum loss loss;

	if (record->flags & SAMPLE_NO_THREAD)
		count_loss(intake,
			   record->flags & SAMPLE_OVER_BUDGET ? LOSS_READ_BUDGET
							      : LOSS_PYTHON_THREAD,
			   record->count);
	if (record->flags & SAMPLE_USER && !(record->flags & SAMPLE_INTERPRETER) &&
	    tracker_missed_interpreter(intake->tracker, process, record->head.time, &loss))
		count_loss(intake, loss, record->count);
	if (record->flags & SAMPLE_NO_GIL && !intake->told_no_gil) {
		intake->told_no_gil = true;
		log_warning(
			"%s (%u) is free-threaded and runs with no GIL, so --mode gil finds nothing in it. Use --mode cpu",
			process->name, process->who.pid);
	}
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

void intake_sample(struct intake *intake, const struct raw_sample *raw)
{
	const struct sample_record *record = raw->record;
	struct process *process = tracker_sampled(intake->tracker, record);
	struct profile *profile = intake->batch->profile;
	struct wait wait = {.flags = record->flags};
	enum loss why;
	bool unread = is_unread(record->flags, &why);

	roster_sampled(intake->roster, process, record);
	if (record->flags & SAMPLE_UNCOUNTED) {
		take_notice(intake, process, record);
		return;
	}
	if (profile_with_room(intake)) {
		char thread[COMM_SIZE] = "";

		memcpy(thread, record->thread_comm, COMM_SIZE - 1);
		wait.labels.pid = record->head.who.pid;
		wait.labels.tid = record->head.tid;
		wait.labels.text[LABEL_PROCESS] = profile_add_string(profile, process->name);
		wait.labels.text[LABEL_THREAD] = profile_add_string(profile, thread);
		if (unread)
			give_up_stack(profile, &wait, why);
		else
			wait.stack = stack_build(intake->stacks, intake->batch, process, raw,
						 &wait.losses);
	} else {
		give_up_stack(profile, &wait, LOSS_PROFILE_FULL);
	}
	if (record->state != STATE_RUNNING && !unread)
		wall_remember(intake->wall, &record->head, &wait);
	count_wait(intake, wait, &record->head, record->count, record->state);
}

void intake_repeat(struct intake *intake, const struct repeat_record *record)
{
	const struct wait *known = wall_recall(intake->wall, &record->head);
	struct wait wait = {.labels = {.pid = record->head.who.pid, .tid = record->head.tid}};

	if (!known)
		give_up_stack(intake->batch->profile, &wait, LOSS_WALL_STUCK);
	count_wait(intake, known ? *known : wait, &record->head, record->count, record->state);
}

struct task_sink intake_task_sink(struct intake *intake)
{
	return (struct task_sink){profile_with_room, count_wait, count_loss, intake};
}
