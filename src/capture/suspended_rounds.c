#include "capture/suspended_rounds.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/task_names.h"

/* Rounds are skipped so that they take at most one part in this many of a CPU. */
#define CPU_SHARE 4

#define MAX_WAITERS 64 /* that are asked for labels */

#define LONGEST_FINISH_NS (60 * NS_PER_S)

struct suspended_rounds {
	struct thread_table *threads;
	struct query_queue *queries;
	struct code_table *code;
	struct aggregator *aggregator;
	uint64_t period;
	bool lists_all, unique_names, has_warned;
	uint64_t next_round, rested_at, queries_out;
};

struct suspended_rounds *suspended_rounds_new(struct thread_table *threads,
					      struct query_queue *queries, struct code_table *code,
					      struct aggregator *aggregator, uint64_t period,
					      bool lists_all)
{
	struct suspended_rounds rounds = {threads,    queries, code,
					  aggregator, period,  .lists_all = lists_all};

	return xmemdup(&rounds, sizeof(rounds));
}

void suspended_rounds_use_unique_names(struct suspended_rounds *rounds)
{
	rounds->unique_names = true;
}

/* A task that a request has started and waits for has no frame of the framework's, but that has. */
static void label_stack(struct aggregator *aggregator, const struct suspended_list *list,
			size_t leaf, struct trace *trace)
{
	size_t left = MAX_WAITERS;

	for (size_t at = leaf; at != NO_WAITER && left--; at = list->stacks.items[at].waiter) {
		const struct suspended_stack *stack = &list->stacks.items[at];
		struct request_labels found = aggregator_take_findings(
			aggregator,
			cursor_of(suspended_list_text(list, stack->findings), stack->findings_size),
			&trace->losses);

		for (size_t label = 0; label < MAX_RULE_LABELS; label++)
			trace->request.values[label] =
				trace->request.values[label] ?: found.values[label];
	}
}

/* Returns false, having counted nothing, if none of their threads has been sampled yet. */
static bool add_samples(const struct query *query, const struct suspended_list *list,
			struct profile *profile, uint32_t periods)
{
	const struct suspended_rounds *rounds = query->context;
	autoarray frame_list frames = suspended_list_frames(list, rounds->code, profile);
	autoarray labelled_thread_list threads = thread_table_labelled_threads(query->process);
	struct record_head head = {.time = query->job.time, .who = query->process->who};
	uint64_t added = 0, threadless = 0;
	autoarray name_uses uses = {};

	array_each(stack, &list->stacks) {
		const struct labelled_thread *thread = labelled_thread_find(&threads, stack->ident);
		const char *name = suspended_list_text(list, stack->name);
		struct trace trace = {.pid = head.who.pid};

		if (stack->is_waiting && !rounds->lists_all)
			continue;
		threadless += !thread;
		if (!thread)
			continue;
		trace.tid = head.tid = thread->tid;
		trace.process = profile_label(profile, thread->labels, LABEL_PROCESS);
		trace.thread = profile_label(profile, thread->labels, LABEL_THREAD);
		trace.task = task_name_add(profile, name);
		trace.namesakes = task_name_use(&uses, trace.task);
		if (rounds->unique_names)
			trace.task = task_name_numbered(profile, trace.task, trace.namesakes);
		if (!suspended_stack_build(list, &frames, stack - list->stacks.items, profile,
					   &trace.stack))
			aggregator_lose(rounds->aggregator, LOSS_PYTHON_DEPTH, 1);
		label_stack(rounds->aggregator, list, stack - list->stacks.items, &trace);
		aggregator_add(rounds->aggregator, &head, &trace, periods, stack->state);
		added++;
	}
	if (threadless && !added)
		return false;
	aggregator_lose(rounds->aggregator, LOSS_TASK_UNREAD, threadless * periods);
	return true;
}

/* Returns whether those periods are accounted for. */
static bool account(const struct query *query, struct suspended_list *list, uint32_t periods)
{
	const struct suspended_rounds *rounds = query->context;
	struct aggregator *aggregator = rounds->aggregator;
	struct profile *profile = aggregator_profile_with_room(aggregator);

	array_each(stack, &list->stacks)
		stack->is_bare = stack->state == STATE_RUNNING && !rounds->lists_all;
	if (!profile)
		aggregator_lose(aggregator, LOSS_TASK_UNREAD, list->stacks.count * periods);
	else if (list->stacks.count && !add_samples(query, list, profile, periods))
		return false;
	aggregator_lose(aggregator, LOSS_TASK_UNREAD, list->torn * periods);
	aggregator_lose(aggregator, LOSS_TASK_LIST, list->incomplete || query->has_failed);
	aggregator_lose(aggregator, LOSS_GREENLET_UNREAD, list->greenlets.unread * periods);
	aggregator_lose(aggregator, LOSS_GREENLET_LIST, list->greenlets.incomplete);
	return true;
}

static void finish_query(const struct query *query)
{
	struct suspended_rounds *rounds = query->context;
	struct sampled_process *process = query->process;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t tick = query->job.time / rounds->period;
	cleanup(suspended_list_clear) struct suspended_list list =
		suspended_list_take(message_cursor(&query->answer));

	rounds->queries_out--;
	process->in_round = false;
	process->has_ended = !query->job.time;
	thread_table_keep_instance(rounds->threads, process, &query->job.instance);
	list.memo = TAKE(process->memo, list.memo);
	if (tick > process->tick && account(query, &list, tick - process->tick))
		process->tick = tick;

	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns + query->job.cpu_ns;
	rounds->rested_at = MAX(rounds->rested_at, query->sent_at) + CPU_SHARE * cpu_ns;
}

static void read_stacks(struct instance *instance, struct cursor question, struct message *answer)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	autoarray instance_array guests = {};
	autofree struct label_rules *rules = NULL;
	bool has_rules;

	if (message_take(&question, has_rules) && has_rules) {
		list.rules = rules = xnew(struct label_rules);
		message_take(&question, *rules);
	}
	message_take_array(&question, &guests);
	message_take_array(&question, &list.threads);
	message_take_array(&question, &list.memo);
	instance->runtime->list_suspended(instance, &list);
	array_each(guest, &guests) {
		guest->tid = instance->tid;
		guest->runtime->list_suspended(guest, &list);
	}
	suspended_list_give(&list, answer);
}

/* Only of the first. */
static void warn_of_missing(struct suspended_rounds *rounds, const struct instance *instance)
{
	autofree char *why_not = instance->runtime->why_no_suspended(instance);

	if (why_not && !TAKE(rounds->has_warned, true))
		log_warning("process %d runs %s", instance->pid, why_not);
}

static void send_query(struct suspended_rounds *rounds, struct sampled_process *process,
		       uint64_t now)
{
	const struct rule_set *rules = aggregator_rules(rounds->aggregator);
	autoarray thread_pointer_list threads = thread_table_pointers(process);
	struct query query = {.job = {.read = read_stacks, .instance = process->instance},
			      .finish = finish_query,
			      .context = rounds,
			      .process = process,
			      .sent_at = now};

	warn_of_missing(rounds, &process->instance);
	array_each(guest, &process->guests)
		warn_of_missing(rounds, guest);
	message_add(&query.question, (bool){rules});
	if (rules)
		message_add(&query.question, rules->rules);
	message_add_array(&query.question, &process->guests);
	message_add_array(&query.question, &threads);
	message_add_array(&query.question, &process->memo);
	/* Their time starts where its threads' does. */
	if (!process->tick)
		process->tick = process->first_sampled_at / rounds->period - process->first_periods;
	process->in_round = true;
	rounds->queries_out++;
	query_queue_add(rounds->queries, &query);
}

void suspended_rounds_start(struct suspended_rounds *rounds, uint64_t now)
{
	for (struct sampled_process *process = NULL;
	     (process = thread_table_next(rounds->threads, process));)
		if (process->instance.runtime && !process->in_round && !process->has_ended)
			send_query(rounds, process, now);
	rounds->next_round = (now / rounds->period + 1) * rounds->period;
}

void suspended_rounds_tick(struct suspended_rounds *rounds, uint64_t now)
{
	if (now >= MAX(rounds->next_round, rounds->rested_at))
		suspended_rounds_start(rounds, now);
}

void suspended_rounds_finish(struct suspended_rounds *rounds)
{
	query_queue_wait(rounds->queries, clock_ns(CLOCK_MONOTONIC) + LONGEST_FINISH_NS);
	aggregator_lose(rounds->aggregator, LOSS_TASK_LIST, rounds->queries_out);
}
