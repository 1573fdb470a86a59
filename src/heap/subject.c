#include "heap/subject.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>

#include "base/units.h"
#include "capture/query.h"
#include "process/live_name.h"
#include "process/space.h"

#define MAX_COUNTS 5

static const char ended[] = "it has ended, or runs another program";

/* Returns what stands in the way, or NULL. */
static const char *attach(struct instance *instance, const struct region *regions, size_t count)
{
	const struct interpreter *interpreter = regions->file->interpreter;

	if (interpreter->problem)
		return interpreter->problem;
	if (!interpreter->runtime->count_objects)
		return "brood heap can't read the objects of this kind of interpreter";
	if (count > 1)
		return "it has loaded several interpreters, whose objects can't be told apart";
	instance->runtime = interpreter->runtime;
	instance->runtime->attach(instance, interpreter, regions->bias, NULL);
	return NULL;
}

int subject_open(struct files *files, pid_t pid, struct subject *ret)
{
	autoclose int pidfd = pidfd_open(pid, 0);
	struct search_roots where = {.tid = proc_live_thread(pid),
				     .time = clock_ns(CLOCK_MONOTONIC)};
	cleanup(space_unrefp) struct space *space = NULL;
	int r = pidfd >= 0 && where.tid > 0 ? space_read(files, &where, &space) : -ESRCH;
	size_t count;
	const struct region *regions = space_interpreters(space, &count);

	if (!count)
		return r ?: space_is_stalled(space) ? -ETIMEDOUT : -ENOEXEC;
	*ret = (struct subject){
		.instance.pid = pid,
		.pidfd = TAKE_FD(pidfd),
		.name = process_live_name(pid, where.tid),
		.interpreter = xstrdup(regions->file->interpreter->name),
	};
	ret->problem = attach(&ret->instance, regions, count);
	return 0;
}

void subject_close(struct subject *subject)
{
	closep(&subject->pidfd);
	free(subject->name);
	free(subject->interpreter);
	tally_clear(&subject->before);
	tally_clear(&subject->objects);
	trends_clear(&subject->holders);
}

/* In a helper. There is no answer if the memory went away during the reading. */
static void read_tally(struct instance *instance, struct cursor question, struct message *answer)
{
	void (*read)(struct instance *, struct tally *) = NULL;
	cleanup(tally_clear) struct tally tally = {};

	message_take(&question, read);
	read(instance, &tally);
	if (tally.refusal || instance_has_thread(instance, instance->tid))
		tally_give(&tally, answer);
}

/* Sets the subject's problem, if there is one. */
static struct tally ask(struct subject *subject, void (*read)(struct instance *, struct tally *))
{
	struct query query = {.job = {.read = read_tally, .instance = subject->instance}};
	struct tally tally;

	message_add(&query.question, read);
	query_run(&query);
	tally = tally_take(message_cursor(&query.answer));
	if (query.has_failed)
		subject->problem = "its memory does not answer";
	else if (!query.answer.count || poll(&(struct pollfd){subject->pidfd, POLLIN, 0}, 1, 0) > 0)
		subject->problem = ended;
	else
		subject->problem = tally.refusal;
	for (enum heap_loss loss = 0; loss < HEAP_LOSS_COUNT && !subject->problem; loss++)
		subject->losses[loss] = MAX(subject->losses[loss], tally.losses[loss]);
	array_free(&query.question);
	array_free(&query.answer);
	return tally;
}

static void keep_least(struct tally *least, const struct tally *other)
{
	for (uint32_t i = 0; i < least->rows.count; i++) {
		struct tally_row row = tally_find(other, tally_key(least, i));

		if (row.count < least->rows.items[i].count)
			least->rows.items[i] = row;
	}
}

void subject_count_objects(struct subject *subject, uint64_t patience_ns)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience_ns;
	cleanup(tally_clear) struct tally least = {};

	if (subject->problem)
		return;
	least = ask(subject, subject->instance.runtime->count_objects);
	for (int i = 1; i < MAX_COUNTS && !subject->problem && clock_ns(CLOCK_MONOTONIC) < deadline;
	     i++) {
		cleanup(tally_clear) struct tally again =
			ask(subject, subject->instance.runtime->count_objects);

		keep_least(&least, &again);
	}
	if (subject->problem)
		return;
	subject->resident = proc_status_bytes(proc_live_thread(subject->instance.pid), "RssAnon:");
	subject->before = subject->objects;
	subject->objects = TAKE(least, (struct tally){});
}

void subject_measure_holders(struct subject *subject)
{
	cleanup(tally_clear) struct tally reading = {};
	uint64_t lost;

	if (!subject->problem)
		reading = ask(subject, subject->instance.runtime->measure_holders);
	if (subject->problem)
		return;
	lost = trends_add(&subject->holders, &reading);
	subject->losses[HEAP_LOSS_REFERENCES] = MAX(subject->losses[HEAP_LOSS_REFERENCES], lost);
	subject->last_read_at = clock_ns(CLOCK_MONOTONIC);
	subject->first_read_at = subject->first_read_at ?: subject->last_read_at;
}

/* An instance often comes with one list or one string, and says more than they do. */
static bool is_telling(const struct heap_type *type)
{
	return type->growth > 0 && strchr(type->name, '.');
}

static int compare_types(const void *first, const void *second)
{
	const struct heap_type *a = first, *b = second;
	int order = COMPARE(b->growth, a->growth) ?: COMPARE(is_telling(b), is_telling(a));

	return order ?: COMPARE(b->bytes, a->bytes) ?: strcmp(a->name, b->name);
}

static int compare_holders(const void *first, const void *second)
{
	const struct heap_holder *a = first, *b = second;
	int order = COMPARE(b->growth, a->growth) ?: COMPARE(b->length, a->length);

	return order ?: strcmp(a->path, b->path);
}

static void list_types(const struct subject *subject, struct heap_process *found)
{
	found->types_have_growth = subject->before.rows.count;
	for (uint32_t i = 0; i < subject->objects.rows.count; i++) {
		struct tally_key key = tally_key(&subject->objects, i);
		struct tally_row row = subject->objects.rows.items[i];
		struct tally_row before =
			found->types_have_growth ? tally_find(&subject->before, key) : row;

		found->total.count += row.count;
		found->total.bytes += row.size;
		if (row.count)
			array_push(&found->types,
				   (struct heap_type){key.type, row.count, row.size,
						      (int64_t)(row.count - before.count)});
	}
	found->total.growth = (int64_t)found->total.count;
	array_each(row, &subject->before.rows)
		found->total.growth -= (int64_t)row->count;
	array_sort(&found->types, compare_types);
}

static void list_holders(const struct subject *subject, struct heap_process *found)
{
	for (uint32_t i = 0; i < subject->holders.paths.rows.count; i++) {
		struct tally_key key = tally_key(&subject->holders.paths, i);
		struct trend trend = trends_get(&subject->holders, i);

		found->unsteady += trend.kind == TREND_UNSTEADY;
		if (found->watched_ns ? trend.kind == TREND_GROWING : trend.length > 0)
			array_push(&found->holders,
				   (struct heap_holder){key.path, key.type, trend.length,
							trend.growth});
	}
	array_sort(&found->holders, compare_holders);
}

struct heap_process subject_findings(const struct subject *subject)
{
	struct heap_process found = {
		.pid = subject->instance.pid,
		.name = subject->name,
		.resident = subject->resident,
		.watched_ns = subject->last_read_at - subject->first_read_at,
	};

	memcpy(found.losses, subject->losses, sizeof(found.losses));
	list_types(subject, &found);
	list_holders(subject, &found);
	return found;
}
