#include "capture/aggregator.h"

#include "base/units.h"

#define MAX_PROFILE_BYTES MIB(512)
#define MAX_HELD_SAMPLES 65536

struct held_sample {
	struct record_head head;
	struct trace trace;
	uint32_t periods;
	enum thread_state state;
};

struct aggregator {
	struct scopes *scopes;
	struct thread_table *threads;
	bool every_process, labels_states;

	struct batch *batch;
	struct labeller labeller;
	ARRAY(struct held_sample) held;
};

struct aggregator *aggregator_new(struct scopes *scopes, struct thread_table *threads,
				  const struct rule_set *rules, bool every_process,
				  bool labels_states)
{
	struct aggregator *aggregator = xnew(struct aggregator);

	*aggregator =
		(struct aggregator){scopes, threads, every_process, .labels_states = labels_states};
	aggregator->labeller.rules = rules;
	return aggregator;
}

void aggregator_free(struct aggregator *aggregator)
{
	batch_free(aggregator->batch);
	labeller_clear(&aggregator->labeller);
	array_free(&aggregator->held);
	free(aggregator);
}

struct batch *aggregator_swap_batch(struct aggregator *aggregator, struct batch *next)
{
	labeller_clear(&aggregator->labeller);
	return TAKE(aggregator->batch, next);
}

struct batch *aggregator_batch(const struct aggregator *aggregator)
{
	return aggregator->batch;
}

struct profile *aggregator_profile_with_room(const struct aggregator *aggregator)
{
	struct profile *profile = aggregator->batch->profile;

	return profile_memory(profile) < MAX_PROFILE_BYTES ? profile : NULL;
}

void aggregator_lose(struct aggregator *aggregator, enum loss loss, uint64_t count)
{
	profile_edit_info(aggregator->batch->profile)->losses[loss] += count;
}

const struct rule_set *aggregator_rules(const struct aggregator *aggregator)
{
	return aggregator->labeller.rules;
}

struct request_labels aggregator_take_findings(struct aggregator *aggregator,
					       struct cursor findings, loss_set *losses)
{
	return labeller_take(&aggregator->labeller, aggregator->batch->profile, findings, losses);
}

static enum verdict verdict_on(const struct aggregator *aggregator, const struct identity *who,
			       const struct scope *scope)
{
	if (aggregator->every_process || who->selection)
		return VERDICT_SELECTED;
	return scope ? scope->verdict : VERDICT_NONE;
}

bool aggregator_wants(struct aggregator *aggregator, const struct identity *who)
{
	return verdict_on(aggregator, who, scopes_get(aggregator->scopes, who)) != VERDICT_REJECTED;
}

/* Returns how many labels it gives. */
static size_t label_scope(struct profile *profile, const struct scope *scope,
			  struct label_pair *pairs)
{
	const struct container *container = &scope->container;
	char short_id[SHORT_ID_DIGITS + 1];
	const char *texts[] = {
		[LABEL_CONTAINER] = container->name,	  [LABEL_POD] = container->pod,
		[LABEL_NAMESPACE] = container->namespace, [LABEL_UNIT] = scope->unit,
		[LABEL_CONTAINER_ID] = container->id,
	};
	size_t count = 0;

	if (container->id && !container->name) {
		snprintf(short_id, sizeof(short_id), "%s", container->id);
		texts[LABEL_CONTAINER] = short_id;
	}
	for (string_id key = LABEL_CONTAINER; key < ARRAY_SIZE(texts); key++)
		if (texts[key])
			pairs[count++] = TEXT_LABEL(key, profile_add_string(profile, texts[key]));
	return count;
}

static labels_id add_labels(const struct aggregator *aggregator, const struct held_sample *held,
			    const struct scope *scope)
{
	static const char *const states[STATE_COUNT] = {"running", "runnable", "gil-wait",
							"io-wait", "sleeping"};
	const struct trace *trace = &held->trace;
	struct profile *profile = aggregator->batch->profile;
	struct label_pair pairs[FIRST_OTHER_KEY + MAX_RULE_LABELS] = {
		NUMBER_LABEL(LABEL_PID, trace->pid), NUMBER_LABEL(LABEL_TID, trace->tid),
		TEXT_LABEL(LABEL_PROCESS, trace->process), TEXT_LABEL(LABEL_THREAD, trace->thread)};
	size_t count = 4;

	if (scope)
		count += label_scope(profile, scope, pairs + count);
	if (trace->task)
		pairs[count++] = TEXT_LABEL(LABEL_TASK, trace->task);
	if (aggregator->labels_states && held->state < STATE_COUNT)
		pairs[count++] =
			TEXT_LABEL(LABEL_STATE, profile_add_string(profile, states[held->state]));
	if (trace->phase && held->state <= STATE_RUNNABLE)
		pairs[count++] = TEXT_LABEL(LABEL_PHASE,
					    profile_add_string(profile, phase_name(trace->phase)));
	count += labeller_pairs(&aggregator->labeller, profile, &trace->request, pairs + count);
	return profile_add_labels(profile, &(struct labels){pairs, count});
}

labels_id aggregator_label_thread(struct aggregator *aggregator, const struct record_head *head,
				  const struct trace *trace, const char *memory)
{
	struct profile *profile = aggregator->batch->profile;
	struct label_pair pairs[FIRST_OTHER_KEY + MAX_RULE_LABELS] = {
		NUMBER_LABEL(LABEL_TID, trace->tid), TEXT_LABEL(LABEL_PROCESS, trace->process),
		TEXT_LABEL(LABEL_THREAD, trace->thread)};
	size_t count = 3;
	labels_id labels;

	if (memory)
		pairs[count++] = TEXT_LABEL(LABEL_MEMORY, profile_add_string(profile, memory));
	count += labeller_pairs(&aggregator->labeller, profile, &trace->request, pairs + count);
	labels = profile_add_labels(profile, &(struct labels){pairs, count});
	thread_table_labelled(aggregator->threads, head, labels);
	return labels;
}

bool aggregator_label_process(struct aggregator *aggregator, const struct identity *who,
			      const char *name, labels_id *ret)
{
	const struct scope *scope = scopes_get(aggregator->scopes, who);
	struct profile *profile = aggregator->batch->profile;
	struct label_pair pairs[FIRST_OTHER_KEY] = {
		NUMBER_LABEL(LABEL_PID, who->pid),
		TEXT_LABEL(LABEL_PROCESS, profile_add_string(profile, name))};
	size_t count = 2;

	if (verdict_on(aggregator, who, scope) != VERDICT_SELECTED)
		return false;
	if (scope)
		count += label_scope(profile, scope, pairs + count);
	*ret = profile_add_labels(profile, &(struct labels){pairs, count});
	return true;
}

/* Whether the stack is missing just because the thread was on the move. */
static bool is_blurred(const struct held_sample *held)
{
	const loss_set mid_call = LOSS_BIT(LOSS_PYTHON_FRAME) | LOSS_BIT(LOSS_PYTHON_THREAD);

	return held->trace.losses & LOSS_BIT(LOSS_WALL_TORN) ||
	       (held->state == STATE_RUNNING && held->trace.losses & mid_call);
}

static void add_moment(struct aggregator *aggregator, const struct held_sample *held,
		       uint32_t sample)
{
	const struct batch *batch = aggregator->batch;
	const struct trace *trace = &held->trace;
	uint32_t key[] = {trace->pid, trace->tid, trace->task, trace->namesakes};
	uint32_t track = timeline_track(batch->timeline, key, sizeof(key));
	struct track_status *status = timeline_status(batch->timeline, track);
	struct moment moment = {
		.time = batch->boot_ns + held->head.time,
		.sample = sample,
		.count = held->periods,
		.holds_gil = trace->holds_gil,
		.follows_break = !aggregator->labels_states && trace->sleeps != status->sleeps,
	};

	status->sleeps = trace->sleeps;
	if (!is_blurred(held) && moment.time >= status->seen.time) {
		status->seen = moment;
		status->waiting_since =
			trace->waiting_since ? batch->boot_ns + trace->waiting_since : 0;
	}
	if (!timeline_append(batch->timeline, track, moment))
		aggregator_lose(aggregator, LOSS_TIMELINE, held->periods);
}

static void settle(struct aggregator *aggregator, const struct held_sample *held,
		   const struct scope *scope)
{
	struct profile *profile = aggregator->batch->profile;
	const struct trace *trace = &held->trace;
	struct sample sample = {.stack = trace->stack,
				.count = held->periods,
				.weight = held->periods * profile_info(profile)->period};
	uint32_t index;

	if (!scope || scope_lacks_name(scope))
		aggregator_lose(aggregator, LOSS_CONTAINER_NAME, held->periods);
	if (verdict_on(aggregator, &held->head.who, scope) != VERDICT_SELECTED)
		return;
	sample.labels = add_labels(aggregator, held, scope);
	index = profile_add_sample(profile, &sample);
	if (aggregator->batch->timeline)
		add_moment(aggregator, held, index);
	if (trace->tid)
		thread_table_labelled(aggregator->threads, &held->head, sample.labels);
}

void aggregator_add(struct aggregator *aggregator, const struct record_head *head,
		    const struct trace *trace, uint32_t periods, enum thread_state state)
{
	const struct scope *scope = scopes_get(aggregator->scopes, &head->who);
	struct held_sample held = {*head, *trace, periods, state};

	for (loss_set left = trace->losses; left; left &= left - 1)
		aggregator_lose(aggregator, __builtin_ctzll(left), periods);
	if (scope && scope->waiting_since && aggregator->held.count < MAX_HELD_SAMPLES)
		array_push(&aggregator->held, held);
	else
		settle(aggregator, &held, scope);
}

void aggregator_release(struct aggregator *aggregator, bool all)
{
	size_t kept = 0;

	array_each(held, &aggregator->held) {
		const struct scope *scope = scopes_get(aggregator->scopes, &held->head.who);

		if (!all && scope && scope->waiting_since)
			aggregator->held.items[kept++] = *held;
		else
			settle(aggregator, held, scope);
	}
	aggregator->held.count = kept;
	if (!kept)
		array_free(&aggregator->held);
}
