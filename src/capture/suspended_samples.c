#include "capture/suspended_samples.h"

#include <sys/param.h>

#include "capture/task_names.h"

#define MAX_WAITERS 64 /* that are asked for labels */

struct suspended_sample {
	struct record_head head;
	struct trace trace;
	enum thread_state state;
};

/* What one list gives, in the profile at hand. */
struct sighting {
	ARRAY(struct suspended_sample) samples;
	uint64_t threadless; /* stacks whose thread has not been sampled */
};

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

static struct sighting sighting_of(const struct suspended_sink *sink,
				   struct sampled_process *process, struct suspended_list *list,
				   struct profile *profile)
{
	autoarray frame_list frames = suspended_list_frames(list, sink->code, profile);
	autoarray labelled_thread_list threads = thread_table_labelled_threads(process);
	struct record_head head = {.who = process->who};
	autoarray name_uses uses = {};
	struct sighting sighting = {};

	array_each(stack, &list->stacks)
		stack->is_bare = stack->state == STATE_RUNNING && !sink->lists_all;
	array_each(stack, &list->stacks) {
		const struct labelled_thread *thread = labelled_thread_find(&threads, stack->ident);
		const char *name = suspended_list_text(list, stack->name);
		struct trace trace = {.pid = head.who.pid};

		if (stack->is_waiting && !sink->lists_all)
			continue;
		sighting.threadless += !thread;
		if (!thread)
			continue;
		trace.tid = head.tid = thread->tid;
		trace.process = profile_label(profile, thread->labels, LABEL_PROCESS);
		trace.thread = profile_label(profile, thread->labels, LABEL_THREAD);
		trace.task = task_name_add(profile, name);
		trace.namesakes = task_name_use(&uses, trace.task);
		if (sink->unique_names)
			trace.task = task_name_numbered(profile, trace.task, trace.namesakes);
		if (!suspended_stack_build(list, &frames, stack - list->stacks.items, profile,
					   &trace.stack))
			trace.losses = LOSS_BIT(LOSS_PYTHON_DEPTH);
		label_stack(sink->aggregator, list, stack - list->stacks.items, &trace);
		array_push(&sighting.samples, (struct suspended_sample){head, trace, stack->state});
	}
	return sighting;
}

/* For so many periods, which end at that time. */
static void add_sample(const struct suspended_sink *sink, const struct suspended_sample *sample,
		       uint32_t periods, uint64_t time)
{
	struct record_head head = sample->head;

	head.time = time;
	aggregator_add(sink->aggregator, &head, &sample->trace, periods, sample->state);
}

static void add_sighting(const struct suspended_sink *sink, const struct suspended_list *list,
			 const struct sighting *sighting, uint32_t periods, uint64_t time)
{
	if (!periods)
		return;
	array_each(sample, &sighting->samples)
		add_sample(sink, sample, periods, time);
	aggregator_lose(sink->aggregator, LOSS_TASK_UNREAD,
			(sighting->threadless + list->torn) * periods);
	aggregator_lose(sink->aggregator, LOSS_GREENLET_UNREAD, list->greenlets.unread * periods);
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
static void add_unseen(const struct suspended_sink *sink, const struct sighting *before,
		       const struct sighting *after, uint32_t periods, uint64_t time)
{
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
		add_sample(sink, sample, periods, time);
		changed--;
	}
	aggregator_lose(sink->aggregator, LOSS_TASK_LATE, MAX(changed, 1) * periods);
}

/* Rests are longer after long lists, so to give all to the later one would shorten each wait. */
bool suspended_samples_add(const struct suspended_sink *sink, struct sampled_process *process,
			   struct suspended_list *list, struct round_gap gap)
{
	struct suspended_list *last = process->has_last ? &process->last : list;
	struct profile *profile = aggregator_profile_with_room(sink->aggregator);
	cleanup(sighting_clear) struct sighting before = {}, after = {};
	uint32_t late = 0, earlier = 0, later = gap.periods;

	if (!profile) {
		aggregator_lose(sink->aggregator, LOSS_TASK_UNREAD,
				list->stacks.count * gap.periods);
		return true;
	}
	after = sighting_of(sink, process, list, profile);
	if (after.threadless && !after.samples.count)
		return false;
	if (gap.periods > 1 && !sink->lists_all) {
		before = sighting_of(sink, process, last, profile);
		late = gap.late;
		earlier = (gap.periods - late) / 2;
		later = gap.periods - late - earlier;
	}
	add_sighting(sink, last, &before, earlier, gap.end - (late + later) * sink->period);
	add_unseen(sink, &before, &after, late, gap.end - later * sink->period);
	add_sighting(sink, list, &after, later, gap.end);
	aggregator_lose(sink->aggregator, LOSS_TASK_LIST, list->incomplete);
	aggregator_lose(sink->aggregator, LOSS_GREENLET_LIST, list->greenlets.incomplete);
	return true;
}
