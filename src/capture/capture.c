#include "capture/capture.h"

#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/units.h"
#include "capture/intake.h"
#include "capture/locals.h"
#include "capture/memory/ledger.h"
#include "capture/suspended_rounds.h"
#include "capture/thread_names.h"
#include "capture/wall.h"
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
	struct tracker *tracker;
	struct scopes *scopes;
	struct code_table *code;
	struct thread_table *threads;
	struct query_queue *queries;
	struct intake *intake;
	struct aggregator *aggregator;
	struct wall *wall;		/* NULL but for wall time */
	struct suspended_rounds *tasks; /* NULL unless they are wanted */
	struct ledger *memory;		/* the same */
	enum mode mode;
	bool keeps_times, has_stopped;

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
		    aggregator_wants(capture->aggregator, &sample.record->head.who))
			intake_sample(capture->intake, &sample);
	} else if (type == RECORD_REPEAT) {
		if (cursor_read(&record, &repeat, sizeof(repeat)) &&
		    aggregator_wants(capture->aggregator, &repeat.head.who))
			intake_repeat(capture->intake, &repeat);
	} else if (type == RECORD_CODE) {
		code_table_add(capture->code, record);
	} else if (type == RECORD_SCOPE || type == RECORD_TRIAL) {
		scopes_record(capture->scopes, record);
	} else if (type >= FIRST_MEMORY_RECORD) {
		ledger_record(capture->memory, record);
	} else {
		tracker_record(capture->tracker, record);
		if (capture->memory)
			ledger_record(capture->memory, record);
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
	struct sampler_handlers handlers = {take_record, take_mapping, note_missed_mappings,
					    capture};

	capture->is_idle = true;
	sampler_drain(capture->sampler, &handlers);
	for (int i = 0; i < MAX_CENSUSES && scopes_follow_up(capture->scopes); i++)
		sampler_drain(capture->sampler, &handlers);
	tracker_drained(capture->tracker);
	aggregator_release(capture->aggregator, false);
	query_queue_collect(capture->queries);
	thread_names_ask(capture->threads, capture->queries);
	if (code_table_trim(capture->code))
		sampler_forget_code(capture->sampler);
}

static const char *sample_type(const struct capture_options *options)
{
	if (options->mode == MODE_CPU)
		return options->event->name;
	return options->mode == MODE_WALL ? "wall" : "gil";
}

static bool wants_memory(const struct capture_options *options)
{
	return options->memory || options->mode == MODE_MEMORY;
}

static struct capture *capture_new(const struct capture_options *options, struct sampler *sampler,
				   const struct selector *selector)
{
	struct capture *capture = xnew(struct capture);

	capture->sampler = sampler;
	capture->mode = options->mode;
	capture->keeps_times = options->times;
	capture->tracker = tracker_new(sampler);
	capture->scopes = scopes_new(sampler, selector);
	capture->code = code_table_new();
	capture->threads = thread_table_new(options->mode == MODE_WALL);
	capture->queries = query_queue_new();
	capture->aggregator = aggregator_new(capture->scopes, capture->threads, options->rules,
					     options->every_process, options->mode == MODE_WALL);
	capture->intake =
		intake_new(capture->tracker, capture->threads,
			   stack_builder_new(capture->tracker, capture->code, &options->filter),
			   capture->aggregator);
	if (options->mode == MODE_WALL)
		capture->wall = wall_new(sampler, options->period);
	else if (options->mode != MODE_MEMORY && options->event == &event_cpu_time &&
		 options->period <= LONGEST_DITHER_NS)
		capture->dither_ns = options->period;
	if (options->tasks)
		capture->tasks = suspended_rounds_new(capture->threads, capture->queries,
						      capture->code, capture->aggregator,
						      options->period, options->all_tasks);
	if (options->tasks && options->unique_task_names)
		suspended_rounds_use_unique_names(capture->tasks);
	if (capture->wall && !options->tasks)
		intake_hint_at_tasks(capture->intake);
	if (wants_memory(options))
		capture->memory = ledger_new(
			&(struct ledger_parts){sampler, capture->tracker, capture->scopes,
					       capture->intake, capture->aggregator,
					       .drainer = {drain, capture}},
			options->mode == MODE_MEMORY);

	capture->info.measure = measure_of(sample_type(options), options->event->unit);
	gethostname(capture->info.host, sizeof(capture->info.host) - 1);
	capture->info.period = options->period;
	return capture;
}

int capture_open(const struct capture_options *options, struct capture **ret)
{
	const struct selector *selector = options->selector ?: &(struct selector){};
	struct sampler_options sampling = {
		.mode = options->mode,
		.event = options->mode == MODE_MEMORY ? &event_none : options->event,
		.memory = wants_memory(options),
		.period = options->period,
		.every_process = options->every_process,
		.by_scope = !selector_is_empty(selector),
		.copy_stacks = !options->filter.python_only,
		.rules = options->rules ? &options->rules->rules : NULL,
	};
	autofree char *why = NULL, *shortcoming = NULL;
	struct sampler *sampler;
	int r;

	r = sampler_open(&sampling, &sampler, &why);
	if (r < 0)
		return log_failure(r, "%s", why);
	shortcoming = host_shortcoming();
	if (shortcoming)
		log_warning("%s", shortcoming);
	*ret = capture_new(options, sampler, selector);
	return 0;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	ledger_free(capture->memory);
	free(capture->tasks);
	free(capture->wall);
	intake_free(capture->intake);
	aggregator_free(capture->aggregator);
	query_queue_free(capture->queries);
	thread_table_free(capture->threads);
	code_table_free(capture->code);
	scopes_free(capture->scopes);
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

void capture_keep_peaks(struct capture *capture)
{
	if (capture->memory)
		ledger_keep_peaks(capture->memory);
}

static struct profile *current_profile(const struct capture *capture)
{
	return aggregator_batch(capture->aggregator)->profile;
}

/* Returns the one before. */
static struct batch *start_batch(struct capture *capture, uint64_t number, uint64_t now)
{
	uint64_t boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	struct batch *batch;

	capture->info.start_ns = boot_ns + now;
	batch = batch_new(number, &capture->info);
	if (capture->keeps_times)
		batch_keep_times(batch, boot_ns);
	capture->batch_started_at = now;
	code_table_next_profile(capture->code);
	intake_forget_waits(capture->intake);
	return aggregator_swap_batch(capture->aggregator, batch);
}

static int find_processes(struct capture *capture)
{
	int r = sampler_find_processes(capture->sampler);

	if (r < 0)
		return log_failure(r, "cannot list the running processes: %s", strerror(-r));
	drain(capture); /* which reads their interpreters */
	scopes_start(capture->scopes);
	return 0;
}

int capture_list_processes(struct capture *capture, pid_list *pids)
{
	int r = find_processes(capture);

	for (const struct process *process = tracker_first(capture->tracker); process;
	     process = process->hh.next)
		if (aggregator_wants(capture->aggregator, &process->who))
			array_push(pids, (pid_t)process->who.pid);
	return r;
}

int capture_start(struct capture *capture)
{
	int r = find_processes(capture);

	if (r < 0)
		return r;
	capture->accounted_ns = sampler_accounted_ns(capture->sampler);
	start_batch(capture, 1, clock_ns(CLOCK_MONOTONIC));
	sampler_set_sampling(capture->sampler, true);
	if (capture->memory)
		ledger_check_all(capture->memory); /* for what was there before */
	return 0;
}

/* Once touches go unheard, the pages are best left as they were. */
static void check_memory(struct capture *capture)
{
	if (!capture->memory || capture->has_stopped)
		return;
	drain(capture);
	ledger_check_all(capture->memory);
}

void capture_flush(struct capture *capture)
{
	if (capture->wall)
		wall_end_batch(capture->wall, drain, capture);
	else
		drain(capture);
}

void capture_stop(struct capture *capture)
{
	uint64_t deadline;

	check_memory(capture);
	deadline = clock_ns(CLOCK_MONOTONIC) + LAST_PATIENCE_NS;
	sampler_set_sampling(capture->sampler, false);
	capture->has_stopped = true;
	drain(capture);
	thread_table_want_all(capture->threads);
	if (capture->tasks)
		suspended_rounds_stop(capture->tasks, clock_ns(CLOCK_MONOTONIC));
	thread_names_wait(capture->threads, capture->queries, deadline);
	/* A successor has samples waiting, and makes its own rounds. */
	if (capture->tasks && !capture->handed_over_at)
		suspended_rounds_finish(capture->tasks);
}

void capture_read_locals(struct capture *capture, struct locals *locals)
{
	locals_gather(capture->threads, capture->queries, capture->tasks, locals);
}

void capture_hand_over(struct capture *capture, struct capture *successor)
{
	struct profile_info *info = profile_edit_info(current_profile(successor));
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	capture->handed_over_at = successor->took_over_at = now;
	info->start_ns += now - TAKE(successor->batch_started_at, now);
	successor->accounted_ns = sampler_accounted_ns(successor->sampler);
}

/* When to look again, unless the kernel wakes us. */
static uint64_t next_look(struct capture *capture, uint64_t now)
{
	uint64_t pause = MAX(FIRST_LOOK_NS, (now - capture->new_program_at) / 2);

	pause = MIN(pause, thread_table_pause_ns(capture->threads, now));
	pause = MIN(pause, scopes_pause_ns(capture->scopes));
	pause = MIN(pause, sampler_retune(capture->sampler, now) - now);
	if (capture->wall)
		pause = MIN(pause, wall_tick(capture->wall, now) - now);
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
			suspended_rounds_tick(capture->tasks, now,
					      sampler_stride(capture->sampler));
		if (now - capture->swept_at >= SWEEP_EVERY_NS) {
			capture->swept_at = now;
			tracker_sweep(capture->tracker);
			thread_table_sweep(capture->threads, current_profile(capture), now);
			scopes_sweep(capture->scopes);
		}
		if (ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents)
			return true;
		if (fds[1].revents && capture->dither_ns)
			dither(capture);
		drain(capture);
		if (capture->memory && ledger_follow_up(capture->memory, clock_ns(CLOCK_MONOTONIC)))
			break;
	}
	return false;
}

struct sampler *capture_sampler(struct capture *capture)
{
	return capture->sampler;
}

uint64_t capture_sample_count(const struct capture *capture)
{
	if (capture->mode == MODE_MEMORY)
		return ledger_page_count(capture->memory);
	return profile_total_count(current_profile(capture));
}

static void take_losses(struct capture *capture, struct batch *batch)
{
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		uint64_t count = sampler_losses(capture->sampler, loss);
		struct batch *owner =
			loss_is_of_pages(loss) && batch->memory ? batch->memory : batch;

		profile_edit_info(owner->profile)->losses[loss] +=
			count - TAKE(capture->losses[loss], count);
	}
}

/* In that mode the batch was only there to build stacks in. */
static struct batch *memory_alone(struct batch *batch)
{
	struct batch *level = TAKE_PTR(batch->memory);

	loss_add_all(profile_edit_info(level->profile), profile_info(batch->profile));
	batch_free(batch);
	return level;
}

struct batch *capture_take(struct capture *capture)
{
	struct batch *batch = aggregator_batch(capture->aggregator);
	struct profile_info *info = profile_edit_info(batch->profile);
	uint64_t now, accounted;

	check_memory(capture);
	now = capture->handed_over_at ?: clock_ns(CLOCK_MONOTONIC);
	accounted = sampler_accounted_ns(capture->sampler);
	capture_flush(capture);
	aggregator_release(capture->aggregator, true);
	thread_names_wait(capture->threads, capture->queries,
			  clock_ns(CLOCK_MONOTONIC) + BATCH_PATIENCE_NS);
	thread_table_end_profile(capture->threads, batch->profile);
	info->duration_ns = now - capture->batch_started_at;

	/* The count can dip for a moment, if a thread ends while it is taken. */
	accounted = MAX(accounted, capture->accounted_ns);
	info->accounted_ns = accounted - TAKE(capture->accounted_ns, accounted);
	info->accounted_ns += scopes_take_accounted_ns(capture->scopes);
	if (capture->mode != MODE_CPU)
		info->accounted_ns = 0; /* which such a profile is not meant to add up to */
	if (capture->memory)
		batch->memory = ledger_take_level(capture->memory);
	take_losses(capture, batch);
	start_batch(capture, batch->number + 1, now);
	return capture->mode == MODE_MEMORY ? memory_alone(batch) : batch;
}

struct batch *capture_take_oom_kill(struct capture *capture)
{
	return capture->memory ? ledger_take_oom_kill(capture->memory) : NULL;
}
