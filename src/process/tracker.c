#include "process/tracker.h"

#include <errno.h>
#include <utlist.h>

#include "base/helper.h"
#include "base/units.h"
#include "process/jit.h"
#include "process/unreadable.h"
#include "runtime/title.h"

/* The least time between two tries at the same repair for one process. */
#define RETRY_NS NS_PER_S

/* So few processes, or regions of one, are not worth a look into /proc. */
#define FEW 32

/* A file is soon looked at, or a change after its mapping would pass for one before. */
#define LONGEST_DEFERRAL_NS (20 * NS_PER_MS)

struct tracker {
	struct sampler *sampler;
	struct files *files;
	struct process *processes, *by_pid;
	struct process *deferring; /* those with deferred mappings, the oldest first */
	uint64_t missed_at;	   /* when mappings last went unreported */
	uint64_t lost_events;	   /* as of the last sweep */
	size_t checked_processes;  /* how many were alive at the last look */
	struct interner unopened;  /* the names of such files that have been reported */
};

static void publish(void *context, const struct interpreter *interpreter)
{
	sampler_add_interpreter(context, interpreter->fingerprint, &interpreter->build);
}

struct tracker *tracker_new(struct sampler *sampler)
{
	struct tracker *tracker = xnew(struct tracker);

	tracker->sampler = sampler;
	tracker->files = files_new(publish, sampler);
	return tracker;
}

static void drop_deferred(struct tracker *tracker, struct process *process)
{
	if (!process->deferred.count)
		return;
	array_each(mapping, &process->deferred)
		mapped_file_unref(mapping->file);
	array_free(&process->deferred);
	DL_DELETE(tracker->deferring, process);
}

static void process_free(struct process *process)
{
	space_unref(process->space);
	jit_forget(process);
	free(process->name);
	free(process);
}

void tracker_free(struct tracker *tracker)
{
	if (!tracker)
		return;
	while (tracker->deferring)
		drop_deferred(tracker, tracker->deferring);
	HASH_CLEAR(by_pid, tracker->by_pid);
	HASH_DESTROY(tracker->processes, process_free);
	files_free(tracker->files);
	interner_clear(&tracker->unopened);
	free(tracker);
}

struct process *tracker_find(const struct tracker *tracker, const struct identity *who)
{
	struct process *process;

	HASH_FIND(hh, tracker->processes, &who->process, sizeof(who->process), process);
	return process;
}

const struct process *tracker_first(const struct tracker *tracker)
{
	return tracker->processes;
}

static struct process *find_pid(const struct tracker *tracker, uint32_t pid)
{
	struct process *process;

	HASH_FIND(by_pid, tracker->by_pid, &pid, sizeof(pid), process);
	return process;
}

static void release_pid(struct tracker *tracker, struct process *process)
{
	if (process && TAKE(process->has_pid, false))
		HASH_DELETE(by_pid, tracker->by_pid, process);
}

static struct process *add(struct tracker *tracker, const struct identity *who)
{
	struct process *process = xnew(struct process);

	process->who = *who;
	process->where.tid = (pid_t)who->pid;
	process->has_pid = true;
	release_pid(tracker, find_pid(tracker, who->pid));
	HASH_ADD(hh, tracker->processes, who.process, sizeof(who->process), process);
	HASH_ADD(by_pid, tracker->by_pid, who.pid, sizeof(who->pid), process);
	return process;
}

static void forget(struct tracker *tracker, struct process *process)
{
	release_pid(tracker, process);
	drop_deferred(tracker, process);
	HASH_DEL(tracker->processes, process);
	process_free(process);
}

static void map(struct tracker *tracker, struct process *process, const struct mapping_event *event)
{
	struct search_roots where = process->where;
	size_t before, after;

	where.tid = event->tid;
	where.time = event->time;
	space_interpreters(process->space, &before);
	space_map(&process->space, tracker->files, &event->entry, &where);
	space_interpreters(process->space, &after);
	if (after != before)
		process->hinted_at = 0;
}

/*
 * Mapping a file takes a helper's look at whether it has changed, and most short processes end
 * without a sample. A new file can't wait, since it may soon be out of reach.
 */
static bool defer(struct tracker *tracker, struct process *process,
		  const struct mapping_event *event)
{
	struct deferred_mapping mapping = {*event, files_peek(tracker->files, &event->entry)};

	if (!mapping.file)
		return false;
	mapping.event.entry.path = mapping.file->path;
	if (!process->deferred.count)
		DL_APPEND(tracker->deferring, process);
	array_push(&process->deferred, mapping);
	return true;
}

static void map_deferred(struct tracker *tracker, struct process *process)
{
	autoarray ARRAY(struct elf_file *) files = {};
	uint64_t last = 0;

	if (!process->deferred.count)
		return;
	array_each(mapping, &process->deferred) {
		array_push(&files, mapping->file->elf);
		last = mapping->event.time;
	}
	elf_files_look(files.items, files.count, last);
	array_each(mapping, &process->deferred)
		map(tracker, process, &mapping->event);
	drop_deferred(tracker, process);
}

/* Takes over `name`. With none, the process keeps the one it has. */
static void set_name(struct process *process, const char comm[static COMM_SIZE], char *name)
{
	memcpy(process->comm, comm, COMM_SIZE - 1);
	process->name_stalled = false;
	if (name || !process->name) {
		free(process->name);
		process->name = name ?: xstrdup(process->comm);
	}
}

/* A process that has renamed itself goes by the new name. */
static void follow_rename(struct process *process, const char comm[static COMM_SIZE])
{
	if (strncmp(process->comm, comm, COMM_SIZE - 1) != 0)
		set_name(process, comm, xstrndup(comm, COMM_SIZE - 1));
}

static void name_from_arguments(struct process *process, const char comm[static COMM_SIZE],
				struct cursor arguments)
{
	autofree char *terminated = xstrndup(comm, COMM_SIZE - 1);

	set_name(process, comm, process_title(terminated, arguments));
}

static void read_name(struct process *process, const struct record_head *head)
{
	char arguments[MAX_ARGUMENT_BYTES];
	ssize_t size = proc_arguments((pid_t)head->tid, arguments, sizeof(arguments));

	name_from_arguments(process, head->comm, cursor_of(arguments, size < 0 ? 0 : size));
	process->name_stalled = size == -ETIMEDOUT;
}

/* A file that was mapped after `time` is looked at again when perf reports that. */
static bool read_space(struct tracker *tracker, struct process *process, uint64_t time)
{
	struct search_roots where = process->where;
	struct space *space;
	int r;

	map_deferred(tracker, process);
	process->read_at = process->complete_since = clock_ns(CLOCK_MONOTONIC);
	where.tid = process->has_pid ? proc_live_thread((pid_t)process->who.pid) : -1;
	where.time = time;
	r = where.tid < 0 ? -ESRCH : space_read(tracker->files, &where, &space);
	process->maps_stalled = r == -ETIMEDOUT;
	if (r < 0)
		return false;
	space_unref(process->space);
	process->space = space;
	space_regions(space, &process->checked_regions);
	return true;
}

static void hint(struct tracker *tracker, const struct process *process)
{
	struct instance_list list = {};
	size_t count;
	const struct region *regions = space_interpreters(process->space, &count);

	for (size_t i = 0; i < count; i++) {
		const struct interpreter *interpreter = regions[i].file->interpreter;

		if (instance_problem(regions, i))
			continue;
		publish(tracker->sampler, interpreter);
		list.refs[list.count++] = (struct runtime_ref){
			interpreter->fingerprint, regions[i].bias + interpreter->build.header};
	}
	if (list.count)
		sampler_hint(tracker->sampler, process->who.image, &list);
}

/* For a process whose start we didn't see, or whose last exec we didn't hear of. */
static struct process *discover(struct tracker *tracker, const struct record_head *head)
{
	struct process *process = tracker_find(tracker, &head->who) ?: add(tracker, &head->who);

	process->who.image = head->who.image;
	jit_forget(process);
	read_name(process, head);
	read_space(tracker, process, head->time);

	/* The pages that the kernel's own search reads may long since have been reclaimed. */
	hint(tracker, process);
	return process;
}

static void follow_fork(struct tracker *tracker, const struct fork_record *fork)
{
	struct process *parent = tracker_find(tracker, &fork->parent), *child;

	if (!parent || parent->who.image != fork->parent.image ||
	    tracker_find(tracker, &fork->head.who)) {
		discover(tracker, &fork->head);
		return;
	}
	follow_rename(parent, fork->parent_comm);
	map_deferred(tracker, parent);

	child = add(tracker, &fork->head.who);
	set_name(child, fork->head.comm, xstrdup(parent->name));
	child->space = space_ref(parent->space);
	child->forked_at = fork->head.time;
	jit_fork(parent, child, fork->head.time);
	child->maps_stalled = parent->maps_stalled;
	child->complete_since = parent->complete_since;
	child->checked_regions = parent->checked_regions;
	child->where.ancestors[0] = (pid_t)parent->who.pid;
	memcpy(child->where.ancestors + 1, parent->where.ancestors,
	       sizeof(child->where.ancestors) - sizeof(pid_t));
}

void tracker_record(struct tracker *tracker, struct cursor record)
{
	struct cursor whole = record;
	struct fork_record fork;
	struct process *process;
	struct record_head head;

	if (!cursor_read(&record, &head, sizeof(head)))
		return;
	process = tracker_find(tracker, &head.who);

	switch (head.type) {
	case RECORD_FOUND:
		discover(tracker, &head);
		break;
	case RECORD_FORK:
		if (cursor_read(&whole, &fork, sizeof(fork)))
			follow_fork(tracker, &fork);
		break;
	case RECORD_EXEC:
	case RECORD_EXEC_NEW:
		/* perf has already reported the change of address space. */
		process = process ?: discover(tracker, &head);
		process->who.image = head.who.image;
		process->hinted_at = 0;
		jit_forget(process);
		name_from_arguments(process, head.comm, record);
		break;
	case RECORD_EXIT:
		if (process)
			forget(tracker, process);
		break;
	default:
		break;
	}
}

void tracker_mapping(struct tracker *tracker, const struct mapping_event *event)
{
	struct process *process = find_pid(tracker, event->pid);

	if (!process)
		return;
	if (event->is_exec) {
		drop_deferred(tracker, process);
		space_unref(TAKE_PTR(process->space));
		process->complete_since = event->time;
		process->checked_regions = 0;
		process->maps_stalled = false;
	} else if (!defer(tracker, process, event)) {
		map_deferred(tracker, process);
		map(tracker, process, event);
	}
}

void tracker_drained(struct tracker *tracker)
{
	uint64_t due = clock_ns(CLOCK_MONOTONIC) - LONGEST_DEFERRAL_NS;

	while (tracker->deferring && tracker->deferring->deferred.items->event.time < due)
		map_deferred(tracker, tracker->deferring);
}

void tracker_mappings_missed(struct tracker *tracker)
{
	tracker->missed_at = clock_ns(CLOCK_MONOTONIC);
}

static bool lacks_answers(const struct process *process)
{
	return process->maps_stalled || space_is_stalled(process->space);
}

static void retry_stalled(struct tracker *tracker, struct process *process,
			  const struct record_head *head)
{
	unsigned recoveries = stall_recoveries();

	if (head->time < process->read_at + RETRY_NS ||
	    TAKE(process->recoveries, recoveries) == recoveries)
		return;
	if (process->name_stalled)
		read_name(process, head);
	read_space(tracker, process, head->time);
}

struct process *tracker_sampled(struct tracker *tracker, const struct sample_record *sample)
{
	const struct record_head *head = &sample->head;
	struct process *process = tracker_find(tracker, &head->who);

	if (!process || process->who.image != head->who.image)
		return discover(tracker, head);
	map_deferred(tracker, process);
	if (!(sample->flags & SAMPLE_IN_EXEC))
		follow_rename(process, head->comm);
	if (sample->flags & SAMPLE_USER && (lacks_answers(process) || process->name_stalled))
		retry_stalled(tracker, process, head);

	/* Mappings that may be out of date could give wrong frames. */
	if (sample->flags & SAMPLE_USER && process->complete_since < tracker->missed_at &&
	    !read_space(tracker, process, 0))
		space_unref(TAKE_PTR(process->space));
	return process;
}

bool tracker_refresh(struct tracker *tracker, struct process *process, uint64_t now)
{
	return now > process->read_at + RETRY_NS && read_space(tracker, process, now);
}

static bool was_walked(const struct region *region, const struct instance_frames *walked,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (walked[i].header == region->bias + region->file->interpreter->build.header)
			return true;
	return false;
}

bool tracker_missed_interpreter(struct tracker *tracker, struct process *process,
				const struct sample_record *sample,
				const struct instance_frames *walked, enum loss *loss)
{
	size_t count, readable = 0, missed = 0;
	const struct region *regions = space_interpreters(process->space, &count);

	*loss = LOSS_STALLED;
	if (!count)
		return !sample->instances && lacks_answers(process);
	for (size_t i = 0; i < count; i++) {
		const char *problem = instance_problem(regions, i);

		/* The kernel may know it from a process in which it could be opened. */
		if (problem && !regions[i].file->elf && sample->instances >= count)
			return false;
		if (problem)
			warn_of_unreadable(&regions[i], problem, &tracker->unopened);
		else
			warn_of_lacks(regions[i].file);
		readable += !problem;
		missed += !problem && !was_walked(&regions[i], walked, sample->instances);
	}

	if ((missed || sample->instances > readable) &&
	    sample->head.time > process->hinted_at + RETRY_NS) {
		process->hinted_at = sample->head.time;
		hint(tracker, process);
		if (sample->state != STATE_RUNNING)
			sampler_forget_waits(tracker->sampler);
	}
	*loss = missed ? LOSS_PYTHON_NEW : LOSS_PYTHON_UNSUPPORTED;
	return missed || readable < count;
}

void tracker_preload(struct tracker *tracker, const char *path)
{
	files_preload(tracker->files, path);
}

/* Checking a table only then keeps both its dead entries and the cost in proportion to it. */
static bool has_doubled(size_t count, size_t checked)
{
	return count >= 2 * checked + FEW;
}

/* They are forgotten only at the next sweep, since their last samples may be still to come. */
static void mark_ended(struct tracker *tracker)
{
	uint64_t unused;

	tracker->checked_processes = 0;
	for (struct process *process = tracker->processes; process; process = process->hh.next) {
		process->has_ended =
			!process->has_pid ||
			proc_status_number((pid_t)process->who.pid, "Tgid:", 10, &unused) < 0;
		tracker->checked_processes += !process->has_ended;
	}
}

static void forget_unmapped(struct process *process)
{
	size_t count, interpreters;

	/* The kernel goes on reading an interpreter that was unloaded, if there is another. */
	space_interpreters(process->space, &interpreters);
	space_regions(process->space, &count);
	if (!process->has_pid ||
	    !(interpreters > 1 || has_doubled(count, process->checked_regions)))
		return;
	space_prune(&process->space, proc_live_thread((pid_t)process->who.pid));
	space_regions(process->space, &process->checked_regions);
}

void tracker_sweep(struct tracker *tracker)
{
	uint64_t lost = sampler_losses(tracker->sampler, LOSS_PROCESS_EVENT);
	struct process *process, *next;

	HASH_ITER(hh, tracker->processes, process, next) {
		if (process->has_ended)
			forget(tracker, process);
		else
			forget_unmapped(process);
	}
	/* Lost events may have been exits, and a record that comes after an exit undoes it. */
	if (TAKE(tracker->lost_events, lost) != lost ||
	    has_doubled(HASH_COUNT(tracker->processes), tracker->checked_processes))
		mark_ended(tracker);
	helpers_sweep();
	files_sweep(tracker->files);
}
