#include "capture/capture.h"

#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/admission.h"
#include "capture/stack.h"
#include "capture/task_rounds.h"
#include "capture/thread_names.h"
#include "capture/wall.h"
#include "kernel/host.h"

#define MAX_PROFILE_BYTES MIB(512)

#define DRAIN_EVERY_NS (250 * NS_PER_MS)
#define SWEEP_EVERY_NS (5 * NS_PER_S)
#define MAX_CENSUSES 8 /* in a row */

/* A program that is new to us may load an interpreter next. Until then we look ever less often. */
#define FIRST_LOOK_NS NS_PER_MS

/* How long to wait for names that have been asked for: at the end of a batch, and of the last. */
#define BATCH_PATIENCE_NS (20 * NS_PER_MS)
#define LAST_PATIENCE_NS (500 * NS_PER_MS)

struct capture {
	struct sampler *sampler;
	struct sampler_handlers handlers;
	struct tracker *tracker;
	struct admission admission;
	struct code_table *code;
	struct stack_builder *stacks;
	struct wall *wall; /* NULL but for wall time */
	enum mode mode;
	bool told_no_gil;
	struct errands *errands;
	struct roster *roster;
	struct task_rounds *tasks; /* NULL unless they are wanted */

	struct profile_info info; /* what all batches have in common */
	struct batch *batch;
	uint64_t batch_started_at, swept_at, new_program_at;
	uint64_t took_over_at, handed_over_at; /* 0 unless it did */

	/* The kernel's counts when the batch started. */
	uint64_t accounted_ns, losses[LOSS_COUNT];
};

static void count_wait(void *context, struct wait wait, const struct record_head *head,
		       uint32_t count, enum thread_state state)
{
	static const char *const states[STATE_COUNT] = {"running", "runnable", "gil-wait",
							"io-wait", "sleeping"};
	struct capture *capture = context;
	struct profile *profile = capture->batch->profile;
	struct sample sample = {
		.stack = wait.stack, .count = count, .value = count * capture->info.period};

	if (capture->wall && state < STATE_COUNT)
		wait.labels.text[LABEL_STATE] = profile_add_string(profile, states[state]);
	admission_add(&capture->admission, profile, head, &sample, &wait.labels,
		      wait.flags & SAMPLE_HOLDS_GIL);
}

static struct profile *profile_with_room(void *context)
{
	struct profile *profile = ((struct capture *)context)->batch->profile;

	return profile_memory(profile) < MAX_PROFILE_BYTES ? profile : NULL;
}

static void count_loss(void *context, enum loss loss, uint64_t count)
{
	profile_edit_info(((struct capture *)context)->batch->profile)->losses[loss] += count;
}

/* Time that is counted although there is no stack for it. */
static stack_id unknown_stack(struct profile *profile, enum loss loss, uint32_t count)
{
	frame_id unknown = profile_add_marker(profile, MARKER_UNKNOWN);

	profile_edit_info(profile)->losses[loss] += count;
	return profile_add_stack(profile, (struct stack){&unknown, 1});
}

/* A sample that doesn't count in this mode still shows whether the kernel can read its process. */
static void take_notice(struct capture *capture, struct process *process,
			const struct sample_record *record)
{
	enum loss loss;

	if (!(record->flags & SAMPLE_INTERPRETER))
		tracker_missed_interpreter(capture->tracker, process, record->head.time, &loss);
	if (record->flags & SAMPLE_NO_GIL && !capture->told_no_gil) {
		capture->told_no_gil = true;
		log_warning(
			"%s (%u) is free-threaded and runs with no GIL, so --mode gil finds nothing in it. Use --mode cpu",
			process->name, process->who.pid);
	}
}

static void add_sample(struct capture *capture, const struct raw_sample *raw)
{
	const struct sample_record *record = raw->record;
	struct process *process = tracker_sampled(capture->tracker, record);
	struct profile *profile = capture->batch->profile;
	struct wait wait = {.flags = record->flags};
	bool unread = record->flags & (SAMPLE_TORN | SAMPLE_STUCK);

	roster_sampled(capture->roster, process, record);
	if (!record->count) {
		take_notice(capture, process, record);
		return;
	}
	if (profile_with_room(capture)) {
		char thread[COMM_SIZE] = "";

		memcpy(thread, record->thread_comm, COMM_SIZE - 1);
		wait.labels.pid = record->head.who.pid;
		wait.labels.tid = record->head.tid;
		wait.labels.text[LABEL_PROCESS] = profile_add_string(profile, process->name);
		wait.labels.text[LABEL_THREAD] = profile_add_string(profile, thread);
		wait.stack = unread ? unknown_stack(profile,
						    record->flags & SAMPLE_TORN ? LOSS_WALL_TORN
										: LOSS_WALL_STUCK,
						    record->count)
				    : stack_build(capture->stacks, capture->batch, process, raw);
	} else {
		wait.stack = unknown_stack(profile, LOSS_PROFILE_FULL, record->count);
	}
	if (record->state != STATE_RUNNING && !unread)
		wall_remember(capture->wall, &record->head, &wait);
	count_wait(capture, wait, &record->head, record->count, record->state);
}

static void add_repeat(struct capture *capture, const struct repeat_record *record)
{
	const struct wait *known = wall_recall(capture->wall, &record->head);
	struct wait wait = {.labels = {.pid = record->head.who.pid, .tid = record->head.tid}};

	if (!known)
		wait.stack = unknown_stack(capture->batch->profile, LOSS_WALL_STUCK, record->count);
	count_wait(capture, known ? *known : wait, &record->head, record->count, record->state);
}

/* A waiting thread's record stands for the time since its last, which is ours whenever it comes. */
static bool is_our_turn(const struct capture *capture, const struct sample_record *record)
{
	uint64_t time = record->head.time;

	if (record->state != STATE_RUNNING)
		return true;
	return time >= capture->took_over_at && time < (capture->handed_over_at ?: UINT64_MAX);
}

static void take_record(void *context, struct cursor record)
{
	struct capture *capture = context;
	struct cursor start = record;
	struct repeat_record repeat;
	struct raw_sample sample;
	uint32_t type;

	if (!cursor_read(&start, &type, sizeof(type)))
		return;
	if (type == RECORD_SAMPLE) {
		if (raw_sample_parse(record, &sample) && is_our_turn(capture, sample.record) &&
		    admission_wants(&capture->admission, &sample.record->head.who))
			add_sample(capture, &sample);
	} else if (type == RECORD_REPEAT) {
		if (cursor_read(&record, &repeat, sizeof(repeat)))
			add_repeat(capture, &repeat);
	} else if (type == RECORD_CODE) {
		code_table_add(capture->code, record);
	} else if (type == RECORD_ENCLOSURE || type == RECORD_TRIAL) {
		enclosures_record(capture->admission.enclosures, record);
	} else {
		tracker_record(capture->tracker, record);
		if (type == RECORD_EXEC_NEW)
			capture->new_program_at = clock_ns(CLOCK_MONOTONIC);
	}
}

static void take_mapping(void *context, const struct mapping_event *event)
{
	tracker_mapping(((struct capture *)context)->tracker, event);
}

static void note_missed_mappings(void *context)
{
	tracker_mappings_missed(((struct capture *)context)->tracker);
}

static void drain(void *context)
{
	struct capture *capture = context;

	sampler_drain(capture->sampler, &capture->handlers);
	for (int i = 0; i < MAX_CENSUSES && enclosures_follow_up(capture->admission.enclosures);
	     i++)
		sampler_drain(capture->sampler, &capture->handlers);
	if (capture->batch)
		admission_release(&capture->admission, capture->batch->profile, false);
	errands_collect(capture->errands);
	thread_names_ask(capture->roster, capture->errands);
	if (code_table_trim(capture->code))
		sampler_forget_code(capture->sampler);
}

/* There is a descriptor for each CPU and for each mapped file. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int capture_open(const struct capture_options *options, struct capture **ret)
{
	const struct selector *selector = options->selector ?: &(struct selector){};
	struct sampler_options sampling = {
		.mode = options->mode,
		.event = options->event,
		.period = options->period,
		.every_process = options->every_process,
		.by_enclosure = !selector_is_empty(selector),
		.copy_stacks = !options->filter.python_only,
	};
	autofree char *why = NULL, *shortcoming = NULL;
	struct capture *capture;
	struct sampler *sampler;
	int r;

	raise_descriptor_limit();
	r = sampler_open(&sampling, &sampler, &why);
	if (r < 0)
		return log_failure(r, "%s", why);
	shortcoming = host_shortcoming();
	if (shortcoming)
		log_warning("%s", shortcoming);

	capture = xnew(struct capture);
	capture->sampler = sampler;
	capture->handlers =
		(struct sampler_handlers){take_record, take_mapping, note_missed_mappings, capture};
	capture->tracker = tracker_new(sampler);
	capture->code = code_table_new();
	capture->stacks = stack_builder_new(capture->tracker, capture->code, &options->filter);
	capture->mode = options->mode;
	if (options->mode == MODE_WALL)
		capture->wall = wall_new(sampler, options->period);
	capture->errands = errands_new();
	capture->roster = roster_new();
	if (options->tasks)
		capture->tasks = task_rounds_new(
			capture->roster, capture->errands, capture->code,
			&(struct task_sink){profile_with_room, count_wait, count_loss, capture},
			options->period, options->each_task);
	capture->admission = (struct admission){.enclosures = enclosures_new(sampler, selector),
						.roster = capture->roster,
						.every_process = options->every_process};

	snprintf(capture->info.type, sizeof(capture->info.type), "%s",
		 options->mode == MODE_CPU    ? options->event->name
		 : options->mode == MODE_WALL ? "wall"
					      : "gil");
	snprintf(capture->info.unit, sizeof(capture->info.unit), "%s", options->event->unit);
	gethostname(capture->info.host, sizeof(capture->info.host) - 1);
	capture->info.period = options->period;
	*ret = capture;
	return 0;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	batch_free(capture->batch);
	wall_free(capture->wall);
	errands_free(capture->errands);
	task_rounds_free(capture->tasks);
	roster_free(capture->roster);
	stack_builder_free(capture->stacks);
	code_table_free(capture->code);
	admission_clear(&capture->admission);
	tracker_free(capture->tracker);
	sampler_close(capture->sampler);
	free(capture);
}

int capture_select(struct capture *capture, pid_t pid, bool children)
{
	int r = sampler_select(capture->sampler, pid, children);

	return r < 0 ? log_failure(r, "cannot select process %d: %s", pid, strerror(-r)) : 0;
}

void capture_preload(struct capture *capture, const char *path)
{
	tracker_preload(capture->tracker, path);
}

int capture_keep_times(struct capture *capture, struct timeline **ret)
{
	int r = timeline_new(&capture->admission.timeline);

	if (r < 0)
		return log_failure(
			r,
			"cannot make a temporary file: %s. Set TMPDIR to a folder that can be written",
			strerror(-r));
	*ret = capture->admission.timeline;
	return 0;
}

static void start_batch(struct capture *capture, uint64_t number, uint64_t now)
{
	capture->info.start_ns = clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - now);
	capture->batch = batch_new(number, &capture->info);
	capture->batch_started_at = now;
	code_table_next_profile(capture->code);
}

int capture_start(struct capture *capture)
{
	int r = sampler_find_processes(capture->sampler);

	if (r < 0)
		return log_failure(r, "cannot list the running processes: %s", strerror(-r));
	drain(capture); /* which reads their interpreters */
	enclosures_start(capture->admission.enclosures);

	capture->accounted_ns = sampler_accounted_ns(capture->sampler);
	start_batch(capture, 1, clock_ns(CLOCK_MONOTONIC));
	sampler_set_sampling(capture->sampler, true);
	return 0;
}

static void settle(struct capture *capture)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LAST_PATIENCE_NS;

	drain(capture);
	roster_want_all(capture->roster);
	if (capture->tasks)
		task_rounds_start(capture->tasks, clock_ns(CLOCK_MONOTONIC));
	thread_names_wait(capture->roster, capture->errands, deadline);
}

void capture_stop(struct capture *capture)
{
	sampler_set_sampling(capture->sampler, false);
	settle(capture);
	/* A successor has samples waiting, and makes its own rounds. */
	if (capture->tasks && !capture->handed_over_at)
		task_rounds_finish(capture->tasks, LAST_PATIENCE_NS);
}

void capture_hand_over(struct capture *capture, struct capture *successor)
{
	struct profile_info *info = profile_edit_info(successor->batch->profile);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	capture->handed_over_at = successor->took_over_at = now;
	info->start_ns += now - TAKE(successor->batch_started_at, now);
	successor->accounted_ns = sampler_accounted_ns(successor->sampler);
}

bool capture_run(struct capture *capture, int fd, uint64_t deadline)
{
	struct pollfd fds[] = {{fd, POLLIN, 0}, {sampler_fd(capture->sampler), POLLIN, 0}};

	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		uint64_t pause = MIN(MAX(FIRST_LOOK_NS, (now - capture->new_program_at) / 2),
				     roster_pause_ns(capture->roster, now));
		uint64_t until =
			capture->wall ? MIN(deadline, wall_tick(capture->wall, now)) : deadline;
		struct timespec timeout = {
			.tv_nsec = (long)MIN(MIN(pause, DRAIN_EVERY_NS), until - now)};

		if (capture->tasks)
			task_rounds_tick(capture->tasks, now);
		if (now - capture->swept_at >= SWEEP_EVERY_NS) {
			capture->swept_at = now;
			tracker_sweep(capture->tracker);
			roster_sweep(capture->roster, capture->batch->profile, now);
			enclosures_sweep(capture->admission.enclosures);
		}
		if (ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents)
			return true;
		drain(capture);
	}
	return false;
}

uint64_t capture_sample_count(const struct capture *capture)
{
	return profile_total_count(capture->batch->profile);
}

struct batch *capture_take(struct capture *capture)
{
	uint64_t now = capture->handed_over_at ?: clock_ns(CLOCK_MONOTONIC),
		 accounted = sampler_accounted_ns(capture->sampler);
	struct batch *batch = capture->batch;
	struct profile_info *info = profile_edit_info(batch->profile);

	if (capture->wall)
		wall_end_batch(capture->wall, drain, capture);
	else
		drain(capture);
	admission_release(&capture->admission, batch->profile, true);
	thread_names_wait(capture->roster, capture->errands,
			  clock_ns(CLOCK_MONOTONIC) + BATCH_PATIENCE_NS);
	roster_end_profile(capture->roster, batch->profile);
	info->duration_ns = now - capture->batch_started_at;

	/* The count can dip for a moment, if a thread ends while it is taken. */
	accounted = MAX(accounted, capture->accounted_ns);
	info->accounted_ns = accounted - TAKE(capture->accounted_ns, accounted);
	info->accounted_ns += enclosures_take_accounted_ns(capture->admission.enclosures);
	if (capture->mode != MODE_CPU)
		info->accounted_ns = 0; /* which such a profile is not meant to add up to */
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		uint64_t count = sampler_losses(capture->sampler, loss);

		info->losses[loss] += count - TAKE(capture->losses[loss], count);
	}
	capture->admission.timeline = NULL;
	start_batch(capture, batch->number + 1, now);
	return batch;
}
