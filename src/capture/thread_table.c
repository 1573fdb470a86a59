#include "capture/thread_table.h"

#include <string.h>
#include <sys/param.h>

#include "base/addresses.h"
#include "base/interner.h"
#include "base/units.h"

#define MAX_THREADS (1 << 18)

/* A name is read again when the thread's age has doubled, within these bounds. */
#define SOONEST_NS (20 * NS_PER_MS)
#define LATEST_NS (30 * NS_PER_S)

#define CERTAIN_NS (500 * NS_PER_MS)
#define QUIET_NS (5 * NS_PER_S)
#define LONGEST_QUIET_NS (300 * NS_PER_S)
#define STEADY_PAUSES 2
#define MAX_REREADINGS 5

struct sampled_thread {
	UT_hash_handle hh;
	struct sampled_process *process;
	pid_t tid;
	uint64_t ident; /* 0 unless it has had a thread state */
	uint64_t pointer;
	bool has_greenlets;
	uint64_t started_at, first_sampled_at, sampled_at, wanted_at;

	char *name;
	bool is_wanted;
	bool in_doubt;	    /* it has run since its name was last wanted, or that settled nothing */
	uint8_t rereadings; /* asked for because its name was unreadable */
	bool is_quiet;
	uint8_t pauses; /* under its present name, up to STEADY_PAUSES */
	uint64_t nameless_since;
	bool nameless; /* for certain, so that nothing is lost */

	ARRAY(labels_id) labels; /* its sets in the current profile */
	labels_id last_labels;
};

/* A thread that may be forgotten meanwhile. */
struct thread_id {
	uint64_t image;
	pid_t tid;
};

struct thread_table {
	bool sees_waits;
	struct sampled_process *processes;
	size_t thread_count;
	ARRAY(struct sampled_process *) wanted;
	ARRAY(struct thread_id) unsettled; /* without a name, but not yet for certain */
	struct instance last_queried;
	uint64_t new_thread_at; /* when a thread without a name was last new */

	/* Of the current profile. */
	ARRAY(struct sampled_thread *) owners; /* for each set of labels: the last that had it */
	uint64_t turned_away;
};

struct thread_table *thread_table_new(bool sees_waits)
{
	struct thread_table *table = xnew(struct thread_table);

	table->sees_waits = sees_waits;
	return table;
}

static void thread_free(struct sampled_thread *thread)
{
	array_free(&thread->labels);
	free(thread->name);
	free(thread);
}

static void process_free(struct sampled_process *process)
{
	HASH_DESTROY(process->threads, thread_free);
	array_free(&process->guests);
	suspended_list_clear(&process->last);
	free(process);
}

void thread_table_free(struct thread_table *table)
{
	if (!table)
		return;
	HASH_DESTROY(table->processes, process_free);
	array_free(&table->wanted);
	array_free(&table->unsettled);
	array_free(&table->owners);
	free(table);
}

static struct sampled_process *find_process(const struct thread_table *table, uint64_t image)
{
	struct sampled_process *process;

	HASH_FIND(hh, table->processes, &image, sizeof(image), process);
	return process;
}

struct sampled_process *thread_table_next(const struct thread_table *table,
					  const struct sampled_process *process)
{
	return process ? process->hh.next : table->processes;
}

static struct sampled_thread *find_thread(const struct sampled_process *process, pid_t tid)
{
	struct sampled_thread *thread = NULL;

	if (process)
		HASH_FIND(hh, process->threads, &tid, sizeof(tid), thread);
	return thread;
}

static void put_name(struct thread_table *table, struct sampled_thread *thread,
		     struct profile *profile)
{
	if (thread->labels.count && thread->ident && !thread->name && !thread->nameless)
		profile_edit_info(profile)->losses[LOSS_THREAD_NAME]++;
	array_each(labels, &thread->labels) {
		if (table->owners.items[*labels] != thread)
			continue;
		if (thread->name && *thread->name)
			profile_relabel(profile, *labels, LABEL_THREAD, thread->name);
		table->owners.items[*labels] = NULL;
	}
	array_free(&thread->labels);
}

static void forget(struct thread_table *table, struct sampled_thread *thread,
		   struct profile *profile)
{
	put_name(table, thread, profile);
	HASH_DEL(thread->process->threads, thread);
	thread_free(thread);
	table->thread_count--;
}

static struct sampled_thread *find_or_add(struct thread_table *table, struct profile *profile,
					  const struct sample_record *sample)
{
	const struct record_head *head = &sample->head;
	struct sampled_process *process = find_process(table, head->who.image);
	struct sampled_thread *thread = find_thread(process, (pid_t)head->tid);

	if (thread && thread->started_at != sample->started_at) /* its ID has gone to another */
		forget(table, TAKE_PTR(thread), profile);
	if (thread || table->thread_count == MAX_THREADS)
		return thread;
	if (!process) {
		process = xnew(struct sampled_process);
		process->who = head->who;
		process->first_sampled_at = head->time;
		process->first_periods = sample->flags & SAMPLE_UNCOUNTED ? 0 : sample->periods;
		HASH_ADD(hh, table->processes, who.image, sizeof(process->who.image), process);
	}
	thread = xnew(struct sampled_thread);
	thread->process = process;
	thread->tid = (pid_t)head->tid;
	thread->started_at = sample->started_at;
	thread->first_sampled_at = thread->sampled_at = table->new_thread_at = head->time;
	HASH_ADD(hh, process->threads, tid, sizeof(thread->tid), thread);
	table->thread_count++;
	return thread;
}

static void want(struct thread_table *table, struct sampled_thread *thread)
{
	thread->in_doubt = false;
	if (!thread->ident || !thread->process->instance.runtime)
		return;
	thread->is_wanted = true;
	if (!TAKE(thread->process->is_wanted, true))
		array_push(&table->wanted, thread->process);
}

static void want_if_due(struct thread_table *table, struct sampled_thread *thread, uint64_t now)
{
	if (!thread->in_doubt || now < thread->wanted_at)
		return;
	thread->wanted_at = now + MIN(MAX(now - thread->first_sampled_at, SOONEST_NS), LATEST_NS);
	want(table, thread);
}

/* Returns whether any interpreter's objects can be read. */
static bool attach(struct thread_table *table, struct sampled_process *process,
		   const struct space *space)
{
	size_t count, attached = 0;
	const struct region *regions = space_interpreters(space, &count);
	const struct instance *like = &table->last_queried;

	if (!count || TAKE(process->interpreter_count, count) == count)
		return process->instance.runtime;
	process->guests.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct interpreter *interpreter = regions[i].file->interpreter;
		struct instance instance = {interpreter->runtime, .pid = (pid_t)process->who.pid};

		if (instance_problem(regions, i) || !instance.runtime->attach)
			continue;
		instance.runtime->attach(&instance, interpreter, regions[i].bias,
					 like->runtime == instance.runtime ? like : NULL);
		if (attached++)
			array_push(&process->guests, instance);
		else
			process->instance = instance;
	}
	return process->instance.runtime;
}

/* One that has kept its name through pauses is unlikely to take another for each job. */
static bool is_steady(const struct sampled_thread *thread)
{
	return thread->pauses == STEADY_PAUSES;
}

void thread_table_sampled(struct thread_table *table, struct profile *profile,
			  const struct process *process, const struct sample_record *sample)
{
	struct sampled_thread *thread;

	/* A child of vfork() has only borrowed its thread state. */
	if (!(sample->flags & SAMPLE_INTERPRETER) || sample->flags & SAMPLE_VFORKED)
		return;
	thread = find_or_add(table, profile, sample);
	if (!thread)
		table->turned_away += !!(sample->flags & SAMPLE_NEW_THREAD);
	if (!thread || !sample->thread_state)
		return;

	if (TAKE(thread->is_quiet, false) && !is_steady(thread)) {
		thread->first_sampled_at = table->new_thread_at = sample->head.time;
		thread->wanted_at = 0;
		thread->pauses++;
	}
	thread->ident = sample->thread_ident;
	thread->pointer = sample->thread_pointer;
	thread->in_doubt = attach(table, thread->process, process->space);
	want_if_due(table, thread, sample->head.time);
}

void thread_table_met_greenlet(struct thread_table *table, const struct record_head *head)
{
	struct sampled_thread *thread =
		find_thread(find_process(table, head->who.image), (pid_t)head->tid);

	if (thread)
		thread->has_greenlets = true;
}

void thread_table_labelled(struct thread_table *table, const struct record_head *head,
			   labels_id labels)
{
	struct sampled_thread *thread =
		find_thread(find_process(table, head->who.image), (pid_t)head->tid);

	if (!thread)
		return;
	while (table->owners.count <= labels)
		array_push(&table->owners, NULL);
	/* A program that has exec'd itself can have the very labels that it had before. */
	if (TAKE(table->owners.items[labels], thread) != thread)
		array_push(&thread->labels, labels);
	thread->process->who = head->who; /* it may have moved to another cgroup */
	thread->last_labels = labels;
	thread->sampled_at = MAX(thread->sampled_at, head->time);
	want_if_due(table, thread, head->time);
}

labelled_thread_list thread_table_labelled_threads(const struct sampled_process *process)
{
	cleanup(interner_clear) struct interner idents = {}; /* numbered like `threads` */
	labelled_thread_list threads = {};

	for (const struct sampled_thread *thread = process->threads; thread;
	     thread = thread->hh.next) {
		uint32_t index = interner_add(&idents, &thread->ident, sizeof(thread->ident));

		/* Of two threads with one ident the later is the living. */
		if (index == threads.count)
			array_push(&threads, (struct labelled_thread){.ident = thread->ident});
		threads.items[index].tid = thread->labels.count ? thread->tid : 0;
		threads.items[index].labels = thread->last_labels;
	}
	array_sort(&threads, address_compare);
	return threads;
}

const struct labelled_thread *labelled_thread_find(const labelled_thread_list *threads,
						   uint64_t ident)
{
	const struct labelled_thread *found = array_find(threads, &ident, address_compare);

	return found && found->tid ? found : NULL;
}

thread_pointer_list thread_table_pointers(const struct sampled_process *process)
{
	thread_pointer_list pointers = {};

	for (const struct sampled_thread *thread = process->threads; thread;
	     thread = thread->hh.next)
		if (thread->ident)
			array_push(&pointers,
				   (struct thread_pointer){thread->ident, thread->pointer,
							   thread->has_greenlets});
	return pointers;
}

void thread_table_want_unsettled(struct thread_table *table, uint64_t now)
{
	size_t kept = 0;

	array_each(id, &table->unsettled) {
		struct sampled_thread *thread =
			find_thread(find_process(table, id->image), id->tid);

		if (thread)
			want_if_due(table, thread, now);
		if (thread && thread->in_doubt)
			table->unsettled.items[kept++] = *id;
	}
	table->unsettled.count = kept;
}

void thread_table_want_all(struct thread_table *table)
{
	for (struct sampled_process *process = table->processes; process;
	     process = process->hh.next)
		for (struct sampled_thread *thread = process->threads; thread;
		     thread = thread->hh.next)
			if (!thread->is_quiet || thread->in_doubt)
				want(table, thread);
}

static void list_wanted(struct sampled_process *process, thread_name_list *threads)
{
	for (struct sampled_thread *thread = process->threads; thread; thread = thread->hh.next) {
		struct thread_name wanted = {.ident = thread->ident, .tid = thread->tid};

		if (!TAKE(thread->is_wanted, false))
			continue;
		wanted.name = thread->name ? xstrdup(thread->name) : NULL;
		array_push(threads, wanted);
	}
}

struct sampled_process *thread_table_take_wanted(struct thread_table *table,
						 thread_name_list *threads)
{
	for (size_t i = table->wanted.count; i-- > 0;) {
		struct sampled_process *process = table->wanted.items[i];

		if (TAKE(process->is_being_named, true))
			continue;
		table->wanted.items[i] = table->wanted.items[--table->wanted.count];
		process->is_wanted = false;
		list_wanted(process, threads);
		return process;
	}
	return NULL;
}

/* Returns whether that settles it. */
static bool take_name(struct sampled_thread *thread, struct thread_name *read, uint64_t time)
{
	if (!read->sure) {
		if (thread->name || thread->nameless || thread->rereadings == MAX_REREADINGS)
			return true;
		thread->rereadings++;
		return false;
	}
	if (read->name) {
		if (!thread->name || strcmp(thread->name, read->name) != 0)
			thread->pauses = 0;
		free(thread->name);
		thread->name = TAKE_PTR(read->name);
		return true;
	}
	/* Any thread but the first is also nameless for a moment at its start and its end. */
	thread->nameless_since = thread->nameless_since ?: time;
	thread->nameless = thread->tid == (pid_t)thread->process->who.pid ||
			   time - thread->nameless_since >= CERTAIN_NS;
	return thread->nameless;
}

void thread_table_named(struct thread_table *table, struct sampled_process *process,
			thread_name_list *threads, uint64_t time)
{
	array_each(read, threads) {
		struct sampled_thread *thread = find_thread(process, read->tid);

		/* The next thread to start gets the ident of one that has ended. */
		if (read->has_ended || take_name(thread, read, time))
			continue;
		thread->in_doubt = true;
		array_push(&table->unsettled, (struct thread_id){process->who.image, thread->tid});
	}
	process->is_being_named = false;
}

void thread_table_keep_instance(struct thread_table *table, struct sampled_process *process,
				const struct instance *instance)
{
	table->last_queried = *instance;
	if (process->instance.anchor == instance->anchor)
		process->instance = *instance;
}

uint64_t thread_table_pause_ns(const struct thread_table *table, uint64_t now)
{
	return MAX(now - table->new_thread_at, SOONEST_NS);
}

/* To meet a thread anew costs as much as ten samples. It is given as long as it had lived. */
static bool may_be_back(const struct thread_table *table, const struct sampled_thread *thread,
			uint64_t now)
{
	uint64_t age = thread->sampled_at - thread->started_at;

	return !table->sees_waits && now < thread->sampled_at + MIN(age, LONGEST_QUIET_NS);
}

static void sweep_quiet(struct thread_table *table, struct sampled_thread *thread,
			struct profile *profile, uint64_t now)
{
	bool is_kept = may_be_back(table, thread, now);

	thread->is_quiet = true;
	if (is_kept && is_steady(thread))
		want_if_due(table, thread, now);
	else if (thread->in_doubt)
		want(table,
		     thread); /* it may have taken another name in its last moments of work */
	else if (is_kept)
		put_name(table, thread, profile);
	else
		forget(table, thread, profile);
}

void thread_table_sweep(struct thread_table *table, struct profile *profile, uint64_t now)
{
	struct sampled_process *process, *next_process;
	struct sampled_thread *thread, *next;

	HASH_ITER(hh, table->processes, process, next_process) {
		if (process->is_being_named || process->is_wanted)
			continue;
		HASH_ITER(hh, process->threads, thread, next)
			if (thread->sampled_at + QUIET_NS <= now)
				sweep_quiet(table, thread, profile, now);
		if (!process->threads && !process->in_round) {
			HASH_DEL(table->processes, process);
			process_free(process);
		}
	}
}

void thread_table_end_profile(struct thread_table *table, struct profile *profile)
{
	for (struct sampled_process *process = table->processes; process;
	     process = process->hh.next)
		for (struct sampled_thread *thread = process->threads; thread;
		     thread = thread->hh.next)
			put_name(table, thread, profile);
	profile_edit_info(profile)->losses[LOSS_THREAD_NAME] += TAKE(table->turned_away, 0);
	array_free(&table->owners);
}
