#include "capture/capture.h"

#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/units.h"
#include "capture/intake.h"
#include "capture/thread_names.h"
#include "kernel/host.h"

#define DRAIN_EVERY_NS NS_PER_S
#define IDLE_DRAIN_EVERY_NS (4 * NS_PER_S) /* after one that found nothing */
#define SWEEP_EVERY_NS (5 * NS_PER_S)
#define MAX_CENSUSES 8 /* in a row */

/* A program that is new to us may load an interpreter next. Until then we look ever less often. */
#define FIRST_LOOK_NS NS_PER_MS

/* With a longer period there is little bias to remove, and the wait would cost thread names. */
#define LONGEST_DITHER_NS (4 * NS_PER_MS)

/* How long to wait for names that have been asked for: at the end of a batch, and of the last. */
#define BATCH_PATIENCE_NS (20 * NS_PER_MS)
#define LAST_PATIENCE_NS (500 * NS_PER_MS)

struct capture {
	struct sampler *sampler;
	struct sampler_handlers handlers;
	struct intake intake;
	struct code_table *code;
	enum mode mode;
	struct errands *errands;
	struct task_rounds *tasks; /* NULL unless they are wanted */

	struct profile_info info; /* what all batches have in common */
	uint64_t batch_started_at, swept_at, new_program_at;
	bool is_idle;
	uint64_t dither_ns;		       /* the period, or 0 */
	uint64_t took_over_at, handed_over_at; /* 0 unless it did */

	/* The kernel's counts when the batch started. */
	uint64_t accounted_ns, losses[LOSS_COUNT];
};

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

	capture->is_idle = false;
	if (!cursor_read(&start, &type, sizeof(type)))
		return;
	if (type == RECORD_SAMPLE) {
		if (raw_sample_parse(record, &sample) && is_our_turn(capture, sample.record) &&
		    admission_wants(&capture->intake.admission, &sample.record->head.who))
			intake_sample(&capture->intake, &sample);
	} else if (type == RECORD_REPEAT) {
		if (cursor_read(&record, &repeat, sizeof(repeat)) &&
		    admission_wants(&capture->intake.admission, &repeat.head.who))
			intake_repeat(&capture->intake, &repeat);
	} else if (type == RECORD_CODE) {
		code_table_add(capture->code, record);
	} else if (type == RECORD_SCOPE || type == RECORD_TRIAL) {
		scopes_record(capture->intake.admission.scopes, record);
	} else {
		tracker_record(capture->intake.tracker, record);
		if (type == RECORD_EXEC_NEW)
			capture->new_program_at = clock_ns(CLOCK_MONOTONIC);
	}
}

static void take_mapping(void *context, const struct mapping_event *event)
{
	tracker_mapping(((struct capture *)context)->intake.tracker, event);
}

static void note_missed_mappings(void *context)
{
	tracker_mappings_missed(((struct capture *)context)->intake.tracker);
}

static void drain(void *context)
{
	struct capture *capture = context;

	capture->is_idle = true;
	sampler_drain(capture->sampler, &capture->handlers);
	for (int i = 0; i < MAX_CENSUSES && scopes_follow_up(capture->intake.admission.scopes); i++)
		sampler_drain(capture->sampler, &capture->handlers);
	if (capture->intake.batch)
		admission_release(&capture->intake.admission, capture->intake.batch->profile,
				  false);
	errands_collect(capture->errands);
	thread_names_ask(capture->intake.roster, capture->errands);
	if (code_table_trim(capture->code))
		sampler_forget_code(capture->sampler);
}

int capture_open(const struct capture_options *options, struct capture **ret)
{
	const struct selector *selector = options->selector ?: &(struct selector){};
	struct sampler_options sampling = {
		.mode = options->mode,
		.event = options->event,
		.period = options->period,
		.every_process = options->every_process,
		.by_scope = !selector_is_empty(selector),
		.copy_stacks = !options->filter.python_only,
	};
	autofree char *why = NULL, *shortcoming = NULL;
	struct capture *capture;
	struct sampler *sampler;
	struct task_sink sink;
	int r;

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
	capture->intake.tracker = tracker_new(sampler);
	capture->code = code_table_new();
	capture->intake.stacks =
		stack_builder_new(capture->intake.tracker, capture->code, &options->filter);
	capture->mode = options->mode;
	if (options->mode == MODE_WALL)
		capture->intake.wall = wall_new(sampler, options->period);
	else if (options->event == &event_cpu_time && options->period <= LONGEST_DITHER_NS)
		capture->dither_ns = options->period;
	capture->errands = errands_new();
	capture->intake.roster = roster_new();
	sink = intake_task_sink(&capture->intake);
	if (options->tasks)
		capture->tasks =
			task_rounds_new(capture->intake.roster, capture->errands, capture->code,
					&sink, options->period, options->each_task);
	capture->intake.admission = (struct admission){.scopes = scopes_new(sampler, selector),
						       .roster = capture->intake.roster,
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
	batch_free(capture->intake.batch);
	wall_free(capture->intake.wall);
	errands_free(capture->errands);
	task_rounds_free(capture->tasks);
	roster_free(capture->intake.roster);
	stack_builder_free(capture->intake.stacks);
	code_table_free(capture->code);
	admission_clear(&capture->intake.admission);
	tracker_free(capture->intake.tracker);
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
	tracker_preload(capture->intake.tracker, path);
}

int capture_keep_times(struct capture *capture, struct timeline **ret)
{
	int r = timeline_new(&capture->intake.admission.timeline);

	if (r < 0)
		return log_failure(
			r,
			"cannot make a temporary file: %s. Set TMPDIR to a folder that can be written",
			strerror(-r));
	if (capture->tasks)
		task_rounds_keep_apart(capture->tasks);
	*ret = capture->intake.admission.timeline;
	return 0;
}

static void start_batch(struct capture *capture, uint64_t number, uint64_t now)
{
	capture->info.start_ns = clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - now);
	capture->intake.batch = batch_new(number, &capture->info);
	capture->batch_started_at = now;
	code_table_next_profile(capture->code);
}

int capture_start(struct capture *capture)
{
	int r = sampler_find_processes(capture->sampler);

	if (r < 0)
		return log_failure(r, "cannot list the running processes: %s", strerror(-r));
	drain(capture); /* which reads their interpreters */
	scopes_start(capture->intake.admission.scopes);

	capture->accounted_ns = sampler_accounted_ns(capture->sampler);
	start_batch(capture, 1, clock_ns(CLOCK_MONOTONIC));
	sampler_set_sampling(capture->sampler, true);
	return 0;
}

static void settle(struct capture *capture)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LAST_PATIENCE_NS;

	drain(capture);
	roster_want_all(capture->intake.roster);
	if (capture->tasks)
		task_rounds_start(capture->tasks, clock_ns(CLOCK_MONOTONIC));
	thread_names_wait(capture->intake.roster, capture->errands, deadline);
}

void capture_stop(struct capture *capture)
{
	sampler_set_sampling(capture->sampler, false);
	settle(capture);
	/* A successor has samples waiting, and makes its own rounds. */
	if (capture->tasks && !capture->handed_over_at)
		task_rounds_finish(capture->tasks);
}

void capture_hand_over(struct capture *capture, struct capture *successor)
{
	struct profile_info *info = profile_edit_info(successor->intake.batch->profile);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	capture->handed_over_at = successor->took_over_at = now;
	info->start_ns += now - TAKE(successor->batch_started_at, now);
	successor->accounted_ns = sampler_accounted_ns(successor->sampler);
}

/* When to look again, unless the kernel wakes us. */
static uint64_t next_look(struct capture *capture, uint64_t now)
{
	uint64_t pause = MAX(FIRST_LOOK_NS, (now - capture->new_program_at) / 2);

	pause = MIN(pause, roster_pause_ns(capture->intake.roster, now));
	pause = MIN(pause, scopes_pause_ns(capture->intake.admission.scopes));
	if (capture->intake.wall)
		pause = MIN(pause, wall_tick(capture->intake.wall, now) - now);
	return now + MIN(pause, capture->is_idle ? IDLE_DRAIN_EVERY_NS : DRAIN_EVERY_NS);
}

/*
 * It is mostly a sample that wakes us. Work that started at once would always follow a tick, and
 * so hide from the next, while it moves other tasks into the ticks' way or out of it.
 */
static void dither(const struct capture *capture)
{
	struct timespec delay = ns_to_timespec(random_below(capture->dither_ns));

	nanosleep(&delay, NULL);
}

bool capture_run(struct capture *capture, int fd, uint64_t deadline)
{
	struct pollfd fds[] = {{fd, POLLIN, 0}, {sampler_fd(capture->sampler), POLLIN, 0}};

	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		uint64_t until = next_look(capture, now), pause = MIN(until, deadline) - now;
		struct timespec timeout = ns_to_timespec(pause);

		if (capture->tasks)
			task_rounds_tick(capture->tasks, now);
		if (now - capture->swept_at >= SWEEP_EVERY_NS) {
			capture->swept_at = now;
			tracker_sweep(capture->intake.tracker);
			roster_sweep(capture->intake.roster, capture->intake.batch->profile, now);
			scopes_sweep(capture->intake.admission.scopes);
		}
		if (ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents)
			return true;
		if (fds[1].revents && capture->dither_ns)
			dither(capture);
		drain(capture);
	}
	return false;
}

struct sampler *capture_sampler(struct capture *capture)
{
	return capture->sampler;
}

uint64_t capture_sample_count(const struct capture *capture)
{
	return profile_total_count(capture->intake.batch->profile);
}

struct batch *capture_take(struct capture *capture)
{
	uint64_t now = capture->handed_over_at ?: clock_ns(CLOCK_MONOTONIC),
		 accounted = sampler_accounted_ns(capture->sampler);
	struct batch *batch = capture->intake.batch;
	struct profile_info *info = profile_edit_info(batch->profile);

	if (capture->intake.wall)
		wall_end_batch(capture->intake.wall, drain, capture);
	else
		drain(capture);
	admission_release(&capture->intake.admission, batch->profile, true);
	thread_names_wait(capture->intake.roster, capture->errands,
			  clock_ns(CLOCK_MONOTONIC) + BATCH_PATIENCE_NS);
	roster_end_profile(capture->intake.roster, batch->profile);
	info->duration_ns = now - capture->batch_started_at;

	/* The count can dip for a moment, if a thread ends while it is taken. */
	accounted = MAX(accounted, capture->accounted_ns);
	info->accounted_ns = accounted - TAKE(capture->accounted_ns, accounted);
	info->accounted_ns += scopes_take_accounted_ns(capture->intake.admission.scopes);
	if (capture->mode != MODE_CPU)
		info->accounted_ns = 0; /* which such a profile is not meant to add up to */
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		uint64_t count = sampler_losses(capture->sampler, loss);

		info->losses[loss] += count - TAKE(capture->losses[loss], count);
	}
	capture->intake.admission.timeline = NULL;
	start_batch(capture, batch->number + 1, now);
	return batch;
}
