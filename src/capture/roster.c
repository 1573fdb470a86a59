#include "capture/roster.h"

#include <sys/param.h>

#include "base/units.h"

#define MAX_THREADS (1 << 18)

/* A name is read again when the thread's age has doubled, within these bounds. */
#define SOONEST_NS (20 * NS_PER_MS)
#define LATEST_NS (30 * NS_PER_S)

#define CERTAIN_NS (500 * NS_PER_MS)
#define QUIET_NS (5 * NS_PER_S)
#define MAX_REREADINGS 5

/* A thread that may be forgotten meanwhile. */
struct thread_id {
	uint64_t image;
	pid_t tid;
};

struct roster {
	struct roster_process *processes;
	size_t thread_count;
	ARRAY(struct roster_process *) wanted;
	ARRAY(struct thread_id) unsettled; /* without a name, but not yet for certain */
	struct key_hints hints;
	uint64_t new_thread_at; /* when a thread without a name was last new */

	/* Of the current profile. */
	ARRAY(struct roster_thread *) owners; /* for each set of labels: the last that had it */
	uint64_t turned_away;
};

struct roster *roster_new(void)
{
	return xnew(struct roster);
}

static void thread_free(struct roster_thread *thread)
{
	array_free(&thread->labels);
	free(thread->name);
	free(thread);
}

static void process_free(struct roster_process *process)
{
	HASH_DESTROY(process->threads, thread_free);
	free(process);
}

void roster_free(struct roster *roster)
{
	if (!roster)
		return;
	HASH_DESTROY(roster->processes, process_free);
	array_free(&roster->wanted);
	array_free(&roster->unsettled);
	array_free(&roster->owners);
	free(roster);
}

static struct roster_process *find_process(const struct roster *roster, uint64_t image)
{
	struct roster_process *process;

	HASH_FIND(hh, roster->processes, &image, sizeof(image), process);
	return process;
}

struct roster_process *roster_processes(const struct roster *roster)
{
	return roster->processes;
}

struct roster_thread *roster_find_thread(const struct roster_process *process, pid_t tid)
{
	struct roster_thread *thread = NULL;

	if (process)
		HASH_FIND(hh, process->threads, &tid, sizeof(tid), thread);
	return thread;
}

static struct roster_thread *enrol(struct roster *roster, const struct sample_record *sample)
{
	const struct record_head *head = &sample->head;
	struct roster_process *process = find_process(roster, head->who.image);
	struct roster_thread *thread = roster_find_thread(process, (pid_t)head->tid);

	if (thread || roster->thread_count == MAX_THREADS)
		return thread;
	if (!process) {
		process = xnew(struct roster_process);
		process->who = head->who;
		process->first_sampled_at = head->time;
		process->first_count = sample->flags & SAMPLE_UNCOUNTED ? 0 : sample->count;
		HASH_ADD(hh, roster->processes, who.image, sizeof(process->who.image), process);
	}
	thread = xnew(struct roster_thread);
	thread->process = process;
	thread->tid = (pid_t)head->tid;
	thread->first_sampled_at = thread->sampled_at = roster->new_thread_at = head->time;
	HASH_ADD(hh, process->threads, tid, sizeof(thread->tid), thread);
	roster->thread_count++;
	return thread;
}

static void want(struct roster *roster, struct roster_thread *thread)
{
	thread->in_doubt = false;
	if (!thread->ident || !thread->process->runtime.interpreters)
		return;
	thread->wanted = true;
	if (!TAKE(thread->process->wanted, true))
		array_push(&roster->wanted, thread->process);
}

static void want_if_due(struct roster *roster, struct roster_thread *thread, uint64_t now)
{
	if (!thread->in_doubt || now < thread->wanted_at)
		return;
	thread->wanted_at = now + MIN(MAX(now - thread->first_sampled_at, SOONEST_NS), LATEST_NS);
	want(roster, thread);
}

static bool find_runtime(struct roster *roster, struct cpython_process *runtime,
			 const struct space *space)
{
	const struct region *region = space_interpreter(space);
	const struct interpreter *interpreter = region ? region->file->interpreter : NULL;

	if (!interpreter || interpreter->problem || !interpreter->build.version.major)
		return false;
	*runtime = (struct cpython_process){
		interpreter->build, region->bias + interpreter->implementation.cpython.interpreters,
		roster->hints};
	return true;
}

void roster_sampled(struct roster *roster, const struct process *process,
		    const struct sample_record *sample)
{
	struct roster_thread *thread;
	struct cpython_process *runtime;

	if (!(sample->flags & SAMPLE_INTERPRETER))
		return;
	thread = enrol(roster, sample);
	if (!thread)
		roster->turned_away += !!(sample->flags & SAMPLE_NEW_THREAD);
	if (!thread || !sample->thread_state)
		return;

	thread->ident = sample->thread_pointer;
	runtime = &thread->process->runtime;
	thread->in_doubt = runtime->interpreters || find_runtime(roster, runtime, process->space);
	want_if_due(roster, thread, sample->head.time);
}

void roster_labelled(struct roster *roster, const struct record_head *head, labels_id labels)
{
	struct roster_thread *thread =
		roster_find_thread(find_process(roster, head->who.image), (pid_t)head->tid);

	if (!thread)
		return;
	while (roster->owners.count <= labels)
		array_push(&roster->owners, NULL);
	/* A program that has exec'd itself can have the very labels that it had before. */
	if (TAKE(roster->owners.items[labels], thread) != thread)
		array_push(&thread->labels, labels);
	thread->process->who = head->who; /* it may have moved to another cgroup */
	thread->last_labels = labels;
	thread->sampled_at = MAX(thread->sampled_at, head->time);
	want_if_due(roster, thread, head->time);
}

void roster_want_unsettled(struct roster *roster, uint64_t now)
{
	size_t kept = 0;

	array_each(id, &roster->unsettled) {
		struct roster_thread *thread =
			roster_find_thread(find_process(roster, id->image), id->tid);

		if (thread)
			want_if_due(roster, thread, now);
		if (thread && thread->in_doubt)
			roster->unsettled.items[kept++] = *id;
	}
	roster->unsettled.count = kept;
}

void roster_want_all(struct roster *roster)
{
	for (struct roster_process *process = roster->processes; process;
	     process = process->hh.next)
		for (struct roster_thread *thread = process->threads; thread;
		     thread = thread->hh.next)
			want(roster, thread);
}

struct roster_process *roster_take_wanted(struct roster *roster)
{
	for (size_t i = roster->wanted.count; i-- > 0;) {
		struct roster_process *process = roster->wanted.items[i];

		if (process->naming)
			continue;
		roster->wanted.items[i] = roster->wanted.items[--roster->wanted.count];
		process->wanted = false;
		return process;
	}
	return NULL;
}

void roster_keep_hints(struct roster *roster, struct roster_process *process,
		       const struct key_hints *hints)
{
	roster->hints = process->runtime.hints = *hints;
}

uint64_t roster_pause_ns(const struct roster *roster, uint64_t now)
{
	return MAX(now - roster->new_thread_at, SOONEST_NS);
}

static void unsettle(struct roster *roster, struct roster_thread *thread)
{
	thread->in_doubt = true;
	array_push(&roster->unsettled, (struct thread_id){thread->process->who.image, thread->tid});
}

/* Any thread but the first is also unknown to `threading` for a moment at its start and its end. */
void roster_found_nameless(struct roster *roster, struct roster_thread *thread, uint64_t time)
{
	thread->nameless_since = thread->nameless_since ?: time;
	thread->nameless = thread->tid == (pid_t)thread->process->who.pid ||
			   time - thread->nameless_since >= CERTAIN_NS;
	if (!thread->nameless)
		unsettle(roster, thread);
}

void roster_found_unreadable(struct roster *roster, struct roster_thread *thread)
{
	if (thread->name || thread->nameless || thread->rereadings == MAX_REREADINGS)
		return;
	thread->rereadings++;
	unsettle(roster, thread);
}

static void put_name(struct roster *roster, struct roster_thread *thread, struct profile *profile)
{
	if (thread->labels.count && thread->ident && !thread->name && !thread->nameless)
		profile_edit_info(profile)->losses[LOSS_THREAD_NAME]++;
	array_each(labels, &thread->labels) {
		if (roster->owners.items[*labels] != thread)
			continue;
		if (thread->name && *thread->name)
			profile_relabel(profile, *labels, LABEL_THREAD, thread->name);
		roster->owners.items[*labels] = NULL;
	}
	array_free(&thread->labels);
}

void roster_sweep(struct roster *roster, struct profile *profile, uint64_t now)
{
	struct roster_process *process, *next_process;
	struct roster_thread *thread, *next;

	HASH_ITER(hh, roster->processes, process, next_process) {
		if (process->naming || process->wanted)
			continue;
		HASH_ITER(hh, process->threads, thread, next) {
			if (thread->sampled_at + QUIET_NS > now)
				continue;
			/* It may have taken another name in its last moments of work. */
			if (thread->in_doubt) {
				want(roster, thread);
				continue;
			}
			put_name(roster, thread, profile);
			HASH_DEL(process->threads, thread);
			thread_free(thread);
			roster->thread_count--;
		}
		if (!process->threads && !process->tasks.visit) {
			HASH_DEL(roster->processes, process);
			process_free(process);
		}
	}
}

void roster_end_profile(struct roster *roster, struct profile *profile)
{
	for (struct roster_process *process = roster->processes; process;
	     process = process->hh.next)
		for (struct roster_thread *thread = process->threads; thread;
		     thread = thread->hh.next)
			put_name(roster, thread, profile);
	profile_edit_info(profile)->losses[LOSS_THREAD_NAME] += TAKE(roster->turned_away, 0);
	array_free(&roster->owners);
}
