#include "capture/thread_names.h"

#include "base/units.h"

static void threads_clear(thread_name_list *threads)
{
	array_each(thread, threads)
		free(thread->name);
	array_free(threads);
}

static void threads_add(struct message *to, const thread_name_list *threads)
{
	message_add_array(to, threads);
	array_each(thread, threads)
		message_add_string(to, thread->name);
}

static thread_name_list threads_take(struct cursor *from)
{
	thread_name_list threads = {};

	message_take_array(from, &threads);
	array_each(thread, &threads) {
		const char *name = message_take_string(from);

		thread->name = name ? xstrdup(name) : NULL;
	}
	return threads;
}

/* A thread goes by its name in the first interpreter that has one for it. */
static void name_the_nameless(struct instance *guest, thread_name_list *threads)
{
	size_t count = 0;

	array_each(thread, threads) {
		if (!thread->sure || thread->name)
			continue;
		thread->sure = false;
		*thread = TAKE(threads->items[count], *thread);
		count++;
	}
	if (count)
		guest->runtime->name_threads(guest, threads->items, count);
}

static void read_names(struct instance *instance, struct cursor question, struct message *answer)
{
	cleanup(threads_clear) thread_name_list threads = threads_take(&question);
	autoarray instance_array guests = {};

	message_take_array(&question, &guests);
	instance->runtime->name_threads(instance, threads.items, threads.count);
	array_each(guest, &guests) {
		guest->tid = instance->tid;
		name_the_nameless(guest, &threads);
	}
	array_each(thread, &threads)
		thread->has_ended = !instance_has_thread(instance, thread->tid);
	threads_add(answer, &threads);
}

/* In the question no name is sure, which is just what a query that fails has found. */
static void keep_names(const struct query *query)
{
	struct cursor found = message_cursor(query->has_failed ? &query->question : &query->answer);
	cleanup(threads_clear) thread_name_list threads = threads_take(&found);

	thread_table_named(query->context, query->process, &threads, query->job.time);
	thread_table_keep_instance(query->context, query->process, &query->job.instance);
}

void thread_names_ask(struct thread_table *table, struct query_queue *queries)
{
	struct sampled_process *process;
	thread_name_list threads = {};

	thread_table_want_unsettled(table, clock_ns(CLOCK_MONOTONIC));
	while ((process = thread_table_take_wanted(table, &threads))) {
		struct query query = {.job = {.read = read_names, .instance = process->instance},
				      .finish = keep_names,
				      .context = table,
				      .process = process};

		threads_add(&query.question, &threads);
		message_add_array(&query.question, &process->guests);
		threads_clear(&threads);
		query_queue_add(queries, &query);
	}
}

void thread_names_wait(struct thread_table *table, struct query_queue *queries, uint64_t deadline)
{
	/* A process has one such query out at a time, so some may have to wait for a second turn.
	 */
	for (int turn = 0; turn < 2; turn++) {
		thread_names_ask(table, queries);
		query_queue_wait(queries, deadline);
	}
}
