#include "capture/suspended_rounds.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/task_names.h"

/* Rounds are skipped so that they take at most one part in this many of a CPU. */
#define CPU_SHARE 4

/* If a round is later than this, as for threads, its stacks say little about the time before. */
#define LATE_NS (200 * NS_PER_MS)

#define MAX_WAITERS 64 /* that are asked for labels */

#define LONGEST_FINISH_NS (60 * NS_PER_S)

struct suspended_rounds {
	struct thread_table *threads;
	struct query_queue *queries;
	struct code_table *code;
	struct aggregator *aggregator;
	uint64_t period;
	bool lists_all, unique_names, has_warned;
	uint64_t next_round, queries_out;
	uint64_t rested_at;  /* when all CPU time so far is within its share */
	uint64_t resumed_at; /* or when a round starts all the same, after a search */
	uint64_t rest_ns;    /* that all rounds so far may have waited for, on purpose */
	uint64_t stopped_at;
};

struct suspended_sample {
	struct trace trace;
	enum thread_state state;
};

/* What one list gives, in the profile at hand. */
struct sighting {
	ARRAY(struct suspended_sample) samples;
	uint64_t threadless; /* stacks whose thread has not been sampled */
};

struct suspended_rounds *suspended_rounds_new(struct thread_table *threads,
					      struct query_queue *queries, struct code_table *code,
					      struct aggregator *aggregator, uint64_t period,
					      bool lists_all)
{
	struct suspended_rounds rounds = {
		threads, queries, code, aggregator, period, lists_all, .stopped_at = UINT64_MAX,
	};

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

static void sighting_clear(struct sighting *sighting)
{
	array_free(&sighting->samples);
}

static struct sighting sighting_of(const struct query *query, struct suspended_list *list,
				   struct profile *profile)
{
	const struct suspended_rounds *rounds = query->context;
	autoarray frame_list frames = suspended_list_frames(list, rounds->code, profile);
	autoarray labelled_thread_list threads = thread_table_labelled_threads(query->process);
	autoarray name_uses uses = {};
	struct sighting sighting = {};

	array_each(stack, &list->stacks)
		stack->is_bare = stack->state == STATE_RUNNING && !rounds->lists_all;
	array_each(stack, &list->stacks) {
		const struct labelled_thread *thread = labelled_thread_find(&threads, stack->ident);
		const char *name = suspended_list_text(list, stack->name);
		struct trace trace = {.pid = query->process->who.pid};

		if (stack->is_waiting && !rounds->lists_all)
			continue;
		sighting.threadless += !thread;
		if (!thread)
			continue;
		trace.tid = thread->tid;
		trace.process = profile_label(profile, thread->labels, LABEL_PROCESS);
		trace.thread = profile_label(profile, thread->labels, LABEL_THREAD);
		trace.task = task_name_add(profile, name);
		trace.namesakes = task_name_use(&uses, trace.task);
		if (rounds->unique_names)
			trace.task = task_name_numbered(profile, trace.task, trace.namesakes);
		if (!suspended_stack_build(list, &frames, stack - list->stacks.items, profile,
					   &trace.stack))
			trace.losses = LOSS_BIT(LOSS_PYTHON_DEPTH);
		label_stack(rounds->aggregator, list, stack - list->stacks.items, &trace);
		array_push(&sighting.samples, (struct suspended_sample){trace, stack->state});
	}
	return sighting;
}

/* For so many periods, which end at that time. */
static void add_sample(const struct query *query, const struct suspended_sample *sample,
		       uint32_t periods, uint64_t time)
{
	const struct suspended_rounds *rounds = query->context;
	struct record_head head = {.time = time, .who = query->process->who};

	head.tid = sample->trace.tid;
	aggregator_add(rounds->aggregator, &head, &sample->trace, periods, sample->state);
}

static void add_sighting(const struct query *query, const struct suspended_list *list,
			 const struct sighting *sighting, uint32_t periods, uint64_t time)
{
	const struct suspended_rounds *rounds = query->context;

	if (!periods)
		return;
	array_each(sample, &sighting->samples)
		add_sample(query, sample, periods, time);
	aggregator_lose(rounds->aggregator, LOSS_TASK_UNREAD,
			(sighting->threadless + list->torn) * periods);
	aggregator_lose(rounds->aggregator, LOSS_GREENLET_UNREAD, list->greenlets.unread * periods);
}

static uint32_t number_sample(struct interner *samples, const struct trace *trace)
{
	struct {
		uint32_t tid, task, namesakes, stack;
		struct request_labels request;
	} key = {trace->tid, trace->task, trace->namesakes, trace->stack, trace->request};

	return interner_add(samples, &key, sizeof(key));
}

/* Only what is the same before and after gets them. Others may have come and gone meanwhile. */
static void add_unseen(const struct query *query, const struct sighting *before,
		       const struct sighting *after, uint32_t periods, uint64_t time)
{
	const struct suspended_rounds *rounds = query->context;
	uint64_t changed = MAX(before->samples.count, after->samples.count);
	cleanup(interner_clear) struct interner samples = {};
	uint32_t known;

	if (!periods || !changed)
		return;
	array_each(sample, &before->samples)
		number_sample(&samples, &sample->trace);
	known = interner_count(&samples);
	array_each(sample, &after->samples) {
		if (number_sample(&samples, &sample->trace) >= known)
			continue;
		add_sample(query, sample, periods, time);
		changed--;
	}
	aggregator_lose(rounds->aggregator, LOSS_TASK_LATE, MAX(changed, 1) * periods);
}

/* Those of the periods since a process's last round that no rest explains. */
static uint32_t periods_late(const struct query *query, uint32_t periods)
{
	const struct suspended_rounds *rounds = query->context;
	uint64_t in_time_ns = rounds->rest_ns - query->process->rest_ns + LATE_NS;

	return periods - MIN(periods, 1 + howmany(in_time_ns, rounds->period));
}

/*
 * Each period goes to the list that was read nearest to it. Rests are longer after long lists, so
 * to give all to the later one would shorten each wait. Returns whether they are accounted for.
 */
static bool account(const struct query *query, struct suspended_list *list, uint32_t periods,
		    uint64_t time)
{
	const struct suspended_rounds *rounds = query->context;
	struct suspended_list *last = query->process->has_last ? &query->process->last : list;
	struct profile *profile = aggregator_profile_with_room(rounds->aggregator);
	cleanup(sighting_clear) struct sighting before = {}, after = {};
	uint32_t late = 0, earlier = 0, later = periods;

	if (!profile) {
		aggregator_lose(rounds->aggregator, LOSS_TASK_UNREAD, list->stacks.count * periods);
		return true;
	}
	after = sighting_of(query, list, profile);
	if (after.threadless && !after.samples.count)
		return false;
	if (periods > 1 && !rounds->lists_all) {
		before = sighting_of(query, last, profile);
		late = periods_late(query, periods);
		earlier = (periods - late) / 2;
		later = periods - late - earlier;
	}
	add_sighting(query, last, &before, earlier, time - (late + later) * rounds->period);
	add_unseen(query, &before, &after, late, time - later * rounds->period);
	add_sighting(query, list, &after, later, time);
	aggregator_lose(rounds->aggregator, LOSS_TASK_LIST, list->incomplete || query->has_failed);
	aggregator_lose(rounds->aggregator, LOSS_GREENLET_LIST, list->greenlets.incomplete);
	return true;
}

/* A search's share is made up for by later rounds, which meanwhile go on at half their pace. */
static void rest(struct suspended_rounds *rounds, uint64_t since, uint64_t cpu_ns,
		 uint64_t search_ns)
{
	uint64_t longest_ns = 2 * CPU_SHARE * (cpu_ns - search_ns);

	rounds->rested_at = MAX(rounds->rested_at, since) + CPU_SHARE * cpu_ns;
	rounds->resumed_at += longest_ns;
	rounds->rest_ns += longest_ns;
}

static void finish_query(const struct query *query)
{
	struct suspended_rounds *rounds = query->context;
	struct sampled_process *process = query->process;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct suspended_list list = suspended_list_take(message_cursor(&query->answer));
	uint64_t time = MAX(query->job.time, MIN(list.searched_at, rounds->stopped_at));
	uint64_t tick = time / rounds->period;

	rounds->queries_out--;
	process->in_round = false;
	process->has_ended = !query->job.time;
	thread_table_keep_instance(rounds->threads, process, &query->job.instance);
	if (tick > process->tick && account(query, &list, tick - process->tick, time)) {
		process->tick = tick;
		process->has_last = true;
	}
	suspended_list_clear(&process->last);
	process->last = list;
	process->rest_ns = rounds->rest_ns;

	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns + query->job.cpu_ns;
	rest(rounds, query->sent_at, cpu_ns, list.search_ns);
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
	message_take(&question, list.may_search);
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
	message_add_array(&query.question, &process->last.memo);
	message_add(&query.question, (bool){now >= rounds->rested_at});
	/* Their time starts where its threads' does. */
	if (!process->tick) {
		process->tick = process->first_sampled_at / rounds->period - process->first_periods;
		process->rest_ns = rounds->rest_ns;
	}
	process->in_round = true;
	rounds->queries_out++;
	query_queue_add(rounds->queries, &query);
}

static void start_round(struct suspended_rounds *rounds, uint64_t now)
{
	for (struct sampled_process *process = NULL;
	     (process = thread_table_next(rounds->threads, process));)
		if (process->instance.runtime && !process->in_round && !process->has_ended)
			send_query(rounds, process, now);
	rounds->next_round = (now / rounds->period + 1) * rounds->period;
}

void suspended_rounds_tick(struct suspended_rounds *rounds, uint64_t now)
{
	if (now < MAX(rounds->next_round, MIN(rounds->rested_at, rounds->resumed_at)))
		return;
	rounds->resumed_at = now;
	start_round(rounds, now);
}

void suspended_rounds_stop(struct suspended_rounds *rounds, uint64_t now)
{
	rounds->stopped_at = now;
	start_round(rounds, now);
}

void suspended_rounds_finish(struct suspended_rounds *rounds)
{
	query_queue_wait(rounds->queries, clock_ns(CLOCK_MONOTONIC) + LONGEST_FINISH_NS);
	aggregator_lose(rounds->aggregator, LOSS_TASK_LIST, rounds->queries_out);
}
