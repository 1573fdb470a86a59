#include "capture/admission.h"

#include <stdio.h>

#define MAX_HELD_SAMPLES 65536

struct held_sample {
	struct record_head head;
	struct sample sample;
	struct labels labels;
	bool holds_gil;
};

void admission_clear(struct admission *admission)
{
	scopes_free(admission->scopes);
	array_free(&admission->held);
}

static enum verdict verdict_on(const struct admission *admission, const struct identity *who,
			       const struct scope *scope)
{
	if (admission->every_process || who->selection)
		return VERDICT_SELECTED;
	return scope ? scope->verdict : VERDICT_NONE;
}

bool admission_wants(struct admission *admission, const struct identity *who)
{
	return verdict_on(admission, who, scopes_get(admission->scopes, who)) != VERDICT_REJECTED;
}

static void label(struct profile *profile, const struct scope *scope, struct labels *labels)
{
	const struct container *container = &scope->container;
	char short_id[SHORT_ID_DIGITS + 1];
	const char *texts[LABEL_COUNT] = {
		[LABEL_CONTAINER] = container->name,
		[LABEL_POD] = container->pod,
		[LABEL_NAMESPACE] = container->namespace,
		[LABEL_UNIT] = scope->unit,
	};

	if (container->id && !container->name) {
		snprintf(short_id, sizeof(short_id), "%s", container->id);
		texts[LABEL_CONTAINER] = short_id;
	}
	for (enum label key = 0; key < LABEL_COUNT; key++)
		if (texts[key])
			labels->text[key] = profile_add_string(profile, texts[key]);
}

static void settle(struct admission *admission, struct profile *profile, struct held_sample *held,
		   const struct scope *scope)
{
	struct moment moment = {
		.time = held->head.time, .count = held->sample.count, .holds_gil = held->holds_gil};

	if (!scope || scope_lacks_name(scope))
		profile_edit_info(profile)->losses[LOSS_CONTAINER_NAME] += held->sample.count;
	if (verdict_on(admission, &held->head.who, scope) != VERDICT_SELECTED)
		return;
	if (scope)
		label(profile, scope, &held->labels);
	held->sample.labels = profile_add_labels(profile, &held->labels);
	moment.sample = profile_add_sample(profile, &held->sample);
	if (admission->timeline && !timeline_add(admission->timeline, &held->labels, moment))
		profile_edit_info(profile)->losses[LOSS_TIMELINE] += held->sample.count;
	if (held->labels.tid)
		roster_labelled(admission->roster, &held->head, held->sample.labels);
}

void admission_add(struct admission *admission, struct profile *profile,
		   const struct record_head *head, const struct sample *sample,
		   const struct labels *labels, bool holds_gil)
{
	const struct scope *scope = scopes_get(admission->scopes, &head->who);
	struct held_sample held = {*head, *sample, *labels, holds_gil};

	if (scope && scope->waiting_since && admission->held.count < MAX_HELD_SAMPLES)
		array_push(&admission->held, held);
	else
		settle(admission, profile, &held, scope);
}

void admission_release(struct admission *admission, struct profile *profile, bool all)
{
	size_t kept = 0;

	array_each(held, &admission->held) {
		const struct scope *scope = scopes_get(admission->scopes, &held->head.who);

		if (!all && scope && scope->waiting_since)
			admission->held.items[kept++] = *held;
		else
			settle(admission, profile, held, scope);
	}
	admission->held.count = kept;
	if (!kept)
		array_free(&admission->held);
}
