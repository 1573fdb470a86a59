#include "capture/task_rounds.h"

#include <errno.h>
#include <sys/param.h>

#include "base/helper.h"
#include "base/log.h"
#include "base/units.h"
#include "capture/task_stack.h"

/* Rounds are skipped so that they take at most one part in this many of a CPU. */
#define CPU_SHARE 4

#define LONGEST_FINISH_NS (60 * NS_PER_S)

struct task_rounds {
	struct roster *roster;
	struct errands *errands;
	struct code_table *code;
	struct task_sink sink;
	uint64_t period;
	bool each_task, unique_names;
	uint64_t next_round, rested_at;
	bool told_too_old;
};

/* What goes to the helper, and comes back before the forest. */
struct reading {
	struct cpython_process runtime;
	pid_t pid, own_pid;
	uint64_t read_at; /* 0 if the process has ended */
	uint64_t cpu_ns;
};

struct visit {
	struct errand errand;
	struct reading reading;
	uint64_t started_at;
	struct task_forest forest;

	/* Not for the errand's own thread. */
	struct task_rounds *rounds;
	struct roster_process *process;
};

struct task_rounds *task_rounds_new(struct roster *roster, struct errands *errands,
				    struct code_table *code, const struct task_sink *sink,
				    uint64_t period, bool each_task)
{
	struct task_rounds *rounds = xnew(struct task_rounds);

	*rounds = (struct task_rounds){roster, errands,		 code,
				       *sink,  .period = period, .each_task = each_task};
	return rounds;
}

void task_rounds_free(struct task_rounds *rounds)
{
	free(rounds);
}

static void read_tasks(struct reading *reading, struct task_forest *forest)
{
	autofree struct target *target = NULL;
	pid_t living = reading->pid;
	uint64_t word;

	if (proc_read_memory(living, reading->runtime.interpreters, &word, sizeof(word)) < 0)
		living = proc_live_thread(reading->pid);
	if (living < 0)
		return;
	reading->own_pid = reading->own_pid ?: proc_own_pid(reading->pid);
	reading->read_at = clock_ns(CLOCK_MONOTONIC);
	target = target_new(&reading->runtime, living, ASYNCIO_BUDGET);
	asyncio_read_tasks(target, reading->own_pid, forest);
}

static int tasks_job(struct cursor request, struct message *reply)
{
	cleanup(task_forest_clear) struct task_forest forest = {};
	uint64_t stalls = stall_count(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct reading reading;

	message_take(&request, reading);
	read_tasks(&reading, &forest);
	reading.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	message_add(reply, reading);
	task_forest_add(reply, &forest);
	return stall_count() == stalls ? 0 : -ETIMEDOUT;
}

static void ask_helper(struct errand *errand)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct visit *visit = (struct visit *)errand;
	autoarray struct message reply = {};

	if (helper_call(tasks_job, message_of(visit->reading), &reply) == 0) {
		struct cursor answer = message_cursor(&reply);

		message_take(&answer, visit->reading);
		task_forest_take(&answer, &visit->forest);
	} else {
		visit->reading.read_at = clock_ns(CLOCK_MONOTONIC);
		visit->forest.incomplete = true;
	}
	visit->reading.cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}

/* The threads that have labels in the current profile, by their idents. */
struct hosts {
	struct interner idents; /* numbered like `threads` */
	ARRAY(const struct roster_thread *) threads;
};

static void hosts_clear(struct hosts *hosts)
{
	interner_clear(&hosts->idents);
	array_free(&hosts->threads);
}

/* Of two threads with one ident the later is the living. */
static void find_hosts(const struct roster_process *process, struct hosts *hosts)
{
	for (const struct roster_thread *thread = process->threads; thread;
	     thread = thread->hh.next) {
		uint32_t index =
			interner_add(&hosts->idents, &thread->ident, sizeof(thread->ident));

		if (index == hosts->threads.count)
			array_push(&hosts->threads, NULL);
		hosts->threads.items[index] = thread->labels.count ? thread : NULL;
	}
}

static const struct roster_thread *host_of(const struct hosts *hosts, const struct task *task)
{
	uint32_t index;

	return interner_find(&hosts->idents, &task->ident, sizeof(task->ident), &index)
		       ? hosts->threads.items[index]
		       : NULL;
}

/* Returns false, having done nothing, if no task's thread has been sampled in this profile yet. */
static bool count_tasks(const struct visit *visit, struct profile *profile, uint32_t count)
{
	static const enum thread_state states[] = {[TASK_WAITING] = STATE_SLEEPING,
						   [TASK_READY] = STATE_RUNNABLE,
						   [TASK_EXECUTING] = STATE_RUNNING};
	const struct task_sink *sink = &visit->rounds->sink;
	cleanup(task_stacks_freep) struct task_stacks *stacks =
		task_stacks_new(&visit->forest, visit->rounds->code, profile);
	cleanup(hosts_clear) struct hosts hosts = {};
	uint64_t counted = 0, homeless = 0;

	find_hosts(visit->process, &hosts);
	array_each(task, &visit->forest.tasks) {
		const struct roster_thread *host = host_of(&hosts, task);
		struct record_head head = {.time = visit->reading.read_at,
					   .who = visit->process->who};
		struct wait wait = {};

		if (task->is_parent && !visit->rounds->each_task)
			continue;
		homeless += !host;
		if (!host)
			continue;
		head.tid = host->tid;
		wait.labels = *profile_labels(profile, host->last_labels);
		wait.labels.text[LABEL_TASK] =
			task_label(stacks, task, visit->rounds->unique_names);
		wait.stack = task_stack(stacks, task);
		sink->count(sink->context, wait, &head, count, states[task->state]);
		counted++;
	}
	if (counted)
		sink->lose(sink->context, LOSS_TASK_UNREAD, homeless * count);
	return counted;
}

/* Returns whether the time since the last visit has been accounted for. */
static bool account(const struct visit *visit, uint32_t count)
{
	const struct task_sink *sink = &visit->rounds->sink;
	struct profile *profile = sink->profile(sink->context);
	const struct task_forest *forest = &visit->forest;

	if (!profile)
		sink->lose(sink->context, LOSS_TASK_UNREAD, forest->tasks.count * count);
	else if (forest->tasks.count && !count_tasks(visit, profile, count))
		return false;
	sink->lose(sink->context, LOSS_TASK_UNREAD, forest->torn * count);
	sink->lose(sink->context, LOSS_TASK_LIST, forest->incomplete);
	return true;
}

static void keep_tasks(struct errand *errand)
{
	struct visit *visit = (struct visit *)errand;
	struct task_rounds *rounds = visit->rounds;
	struct roster_tasks *known = &visit->process->tasks;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID),
		 tick = visit->reading.read_at / rounds->period;

	known->visit = NULL;
	known->ended = !visit->reading.read_at;
	known->own_pid = visit->reading.own_pid;
	roster_keep_hints(rounds->roster, visit->process, &visit->reading.runtime.hints);
	if (tick > known->tick && account(visit, tick - known->tick))
		known->tick = tick;

	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns + visit->reading.cpu_ns;
	rounds->rested_at = MAX(rounds->rested_at, visit->started_at) + CPU_SHARE * cpu_ns;
}

static void visit_free(struct errand *errand)
{
	task_forest_clear(&((struct visit *)errand)->forest);
	free(errand);
}

static void send_visit(struct task_rounds *rounds, struct roster_process *process, uint64_t now)
{
	struct visit *visit = xnew(struct visit);

	*visit = (struct visit){
		.errand = {.run = ask_helper, .finish = keep_tasks, .free = visit_free},
		.reading = {.runtime = process->runtime,
			    .pid = (pid_t)process->who.pid,
			    .own_pid = process->tasks.own_pid},
		.started_at = now,
		.rounds = rounds,
		.process = process,
	};
	/* Its tasks' time starts where its threads' does. */
	if (!process->tasks.tick)
		process->tasks.tick =
			process->first_sampled_at / rounds->period - process->first_count;
	process->tasks.visit = visit;
	errands_submit(rounds->errands, &visit->errand);
}

void task_rounds_start(struct task_rounds *rounds, uint64_t now)
{
	for (struct roster_process *process = roster_processes(rounds->roster); process;
	     process = process->hh.next) {
		const struct cpython_build *build = &process->runtime.build;

		if (!process->runtime.interpreters || process->tasks.visit || process->tasks.ended)
			continue;
		if (asyncio_supported(build))
			send_visit(rounds, process, now);
		else if (!TAKE(rounds->told_too_old, true))
			log_warning(
				"process %u runs Python %u.%u, whose tasks can't be shown. --tasks needs 3.10 or later",
				process->who.pid, build->version.major, build->version.minor);
	}
	rounds->next_round = (now / rounds->period + 1) * rounds->period;
}

void task_rounds_tick(struct task_rounds *rounds, uint64_t now)
{
	if (now >= MAX(rounds->next_round, rounds->rested_at))
		task_rounds_start(rounds, now);
}

static uint64_t count_visits(struct task_rounds *rounds)
{
	uint64_t count = 0;

	for (struct roster_process *process = roster_processes(rounds->roster); process;
	     process = process->hh.next)
		count += process->tasks.visit != NULL;
	return count;
}

void task_rounds_finish(struct task_rounds *rounds)
{
	errands_wait(rounds->errands, clock_ns(CLOCK_MONOTONIC) + LONGEST_FINISH_NS);
	rounds->sink.lose(rounds->sink.context, LOSS_TASK_LIST, count_visits(rounds));
}

void task_rounds_keep_apart(struct task_rounds *rounds)
{
	rounds->unique_names = true;
}
