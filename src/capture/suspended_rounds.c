#include "capture/suspended_rounds.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/suspended_samples.h"

/* Rounds are skipped so that they take at most one part in this many of a CPU. */
#define CPU_SHARE 4

/* If a round is later than this, as for threads, its stacks say little about the time before. */
#define LATE_NS (200 * NS_PER_MS)

#define LONGEST_FINISH_NS (60 * NS_PER_S)

struct suspended_rounds {
	struct thread_table *threads;
	struct query_queue *queries;
	struct suspended_sink sink;
	bool has_warned;
	uint32_t stride;
	uint64_t next_round, queries_out;
	uint64_t rested_at;  /* when all CPU time so far is within its share */
	uint64_t resumed_at; /* or when a round starts all the same, after a search */
	uint64_t rest_ns;    /* that all rounds so far may have waited for, on purpose */
	uint64_t stopped_at;
};

struct suspended_rounds *suspended_rounds_new(struct thread_table *threads,
					      struct query_queue *queries, struct code_table *code,
					      struct aggregator *aggregator, uint64_t period,
					      bool lists_all)
{
	struct suspended_rounds rounds = {
		.threads = threads,
		.queries = queries,
		.sink = {aggregator, code, period, .lists_all = lists_all},
		.stopped_at = UINT64_MAX,
	};

	return xmemdup(&rounds, sizeof(rounds));
}

void suspended_rounds_use_unique_names(struct suspended_rounds *rounds)
{
	rounds->sink.unique_names = true;
}

/* Returns whether the periods since the process's last round are accounted for. */
static bool account(const struct query *query, struct suspended_list *list, uint32_t periods,
		    uint64_t time)
{
	const struct suspended_rounds *rounds = query->context;
	uint64_t in_time_ns = rounds->rest_ns - query->process->rest_ns + LATE_NS;
	uint32_t in_time =
		MIN(periods, 2 * rounds->stride + howmany(in_time_ns, rounds->sink.period));

	list->incomplete |= query->has_failed;
	return suspended_samples_add(&rounds->sink, query->process, list,
				     (struct round_gap){time, periods, periods - in_time});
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
	uint64_t tick = time / rounds->sink.period;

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
	const struct rule_set *rules = aggregator_rules(rounds->sink.aggregator);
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
		process->tick =
			process->first_sampled_at / rounds->sink.period - process->first_periods;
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
	rounds->next_round = (now / rounds->sink.period + 1) * rounds->sink.period;
}

void suspended_rounds_tick(struct suspended_rounds *rounds, uint64_t now, uint32_t stride)
{
	rounds->stride = stride;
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
	aggregator_lose(rounds->sink.aggregator, LOSS_TASK_LIST, rounds->queries_out);
}
