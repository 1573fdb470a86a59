#include "capture/thread_names.h"

#include <errno.h>

#include "base/helper.h"
#include "base/units.h"
#include "runtime/cpython/threads.h"

struct naming {
	struct errand errand;
	struct cpython_process runtime;
	pid_t pid;
	uint64_t read_at;
	ARRAY(struct thread_name) threads;

	/* Not for the errand's own thread. */
	struct roster *roster;
	struct roster_process *process;
};

static bool is_alive(const struct naming *naming, pid_t tid)
{
	uint64_t word;

	return proc_read_memory(tid, naming->runtime.interpreters, &word, sizeof(word)) == 0;
}

/* A thread through which to read. The main one tends to last longest, but may have ended. */
static pid_t find_living(const struct naming *naming)
{
	if (is_alive(naming, naming->pid))
		return naming->pid;
	array_each(thread, &naming->threads)
		if (thread->tid != naming->pid && is_alive(naming, thread->tid))
			return thread->tid;
	return 0;
}

static void read_names(struct naming *naming)
{
	autofree struct target *target = NULL;
	pid_t living = find_living(naming);

	if (!living)
		return;
	naming->read_at = clock_ns(CLOCK_MONOTONIC);
	target = target_new(&naming->runtime, living, THREAD_NAMES_BUDGET);
	thread_names_read(target, naming->threads.items, naming->threads.count);

	array_each(thread, &naming->threads)
		thread->alive = is_alive(naming, thread->tid);
}

static void clear_threads(struct naming *naming)
{
	array_each(thread, &naming->threads)
		free(thread->name);
	array_free(&naming->threads);
}

static void add_naming(struct message *to, const struct naming *naming)
{
	message_add(to, naming->runtime);
	message_add(to, naming->pid);
	message_add(to, naming->read_at);
	message_add_array(to, &naming->threads);
	array_each(thread, &naming->threads)
		message_add_string(to, thread->name);
}

static void take_naming(struct cursor from, struct naming *naming)
{
	clear_threads(naming);
	message_take(&from, naming->runtime);
	message_take(&from, naming->pid);
	message_take(&from, naming->read_at);
	message_take_array(&from, &naming->threads);
	array_each(thread, &naming->threads) {
		const char *name = message_take_string(&from);

		thread->name = name ? xstrdup(name) : NULL;
	}
}

static int names_job(struct cursor request, struct message *reply)
{
	cleanup(clear_threads) struct naming naming = {};
	uint64_t stalls = stall_count();

	take_naming(request, &naming);
	read_names(&naming);
	add_naming(reply, &naming);
	return stall_count() == stalls ? 0 : -ETIMEDOUT;
}

static void ask_helper(struct errand *errand)
{
	struct naming *naming = (struct naming *)errand;
	autoarray struct message request = {}, reply = {};

	add_naming(&request, naming);
	if (helper_call(names_job, message_cursor(&request), &reply) == 0) {
		take_naming(message_cursor(&reply), naming);
		return;
	}
	array_each(thread, &naming->threads)
		thread->alive = true; /* and unreadable */
}

static void keep_names(struct errand *errand)
{
	struct naming *naming = (struct naming *)errand;

	array_each(read, &naming->threads) {
		struct roster_thread *thread = roster_find_thread(naming->process, read->tid);

		/* The next thread to start gets the ident of one that has ended. */
		if (!read->alive)
			continue;
		if (!read->sure) {
			roster_found_unreadable(naming->roster, thread);
		} else if (!read->name) {
			roster_found_nameless(naming->roster, thread, naming->read_at);
		} else {
			free(thread->name);
			thread->name = TAKE_PTR(read->name);
		}
	}
	roster_keep_hints(naming->roster, naming->process, &naming->runtime.hints);
	naming->process->naming = false;
}

static void naming_free(struct errand *errand)
{
	clear_threads((struct naming *)errand);
	free(errand);
}

static struct errand *naming_new(struct roster *roster, struct roster_process *process)
{
	struct naming *naming = xnew(struct naming);

	*naming = (struct naming){
		.errand = {.run = ask_helper, .finish = keep_names, .free = naming_free},
		.runtime = process->runtime,
		.pid = (pid_t)process->who.pid,
		.roster = roster,
		.process = process,
	};
	for (struct roster_thread *thread = process->threads; thread; thread = thread->hh.next)
		if (TAKE(thread->wanted, false))
			array_push(&naming->threads,
				   (struct thread_name){
					   .ident = thread->ident,
					   .tid = thread->tid,
					   .name = thread->name ? xstrdup(thread->name) : NULL,
				   });
	process->naming = true;
	return &naming->errand;
}

void thread_names_ask(struct roster *roster, struct errands *errands)
{
	roster_want_unsettled(roster, clock_ns(CLOCK_MONOTONIC));
	for (struct roster_process *process; (process = roster_take_wanted(roster));)
		errands_submit(errands, naming_new(roster, process));
}

void thread_names_wait(struct roster *roster, struct errands *errands, uint64_t deadline)
{
	/* A process has one errand out at a time, so some may have to wait for the second turn. */
	for (int turn = 0; turn < 2; turn++) {
		thread_names_ask(roster, errands);
		errands_wait(errands, deadline);
	}
}
