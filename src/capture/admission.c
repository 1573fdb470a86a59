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
	enclosures_free(admission->enclosures);
	array_free(&admission->held);
}

static enum verdict verdict_on(const struct admission *admission, const struct identity *who,
			       const struct enclosure *enclosure)
{
	if (admission->every_process || who->selection)
		return VERDICT_SELECTED;
	return enclosure ? enclosure->verdict : VERDICT_NONE;
}

bool admission_wants(struct admission *admission, const struct identity *who)
{
	return verdict_on(admission, who, enclosures_get(admission->enclosures, who)) !=
	       VERDICT_REJECTED;
}

static void label(struct profile *profile, const struct enclosure *enclosure, struct labels *labels)
{
	const struct container *container = &enclosure->container;
	char short_id[SHORT_ID_DIGITS + 1];
	const char *texts[LABEL_COUNT] = {
		[LABEL_CONTAINER] = container->name,
		[LABEL_POD] = container->pod,
		[LABEL_NAMESPACE] = container->namespace,
		[LABEL_UNIT] = enclosure->unit,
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
		   const struct enclosure *enclosure)
{
	struct moment moment = {
		.time = held->head.time, .count = held->sample.count, .holds_gil = held->holds_gil};

	if (!enclosure || enclosure_lacks_name(enclosure))
		profile_edit_info(profile)->losses[LOSS_CONTAINER_NAME] += held->sample.count;
	if (verdict_on(admission, &held->head.who, enclosure) != VERDICT_SELECTED)
		return;
	if (enclosure)
		label(profile, enclosure, &held->labels);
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
	const struct enclosure *enclosure = enclosures_get(admission->enclosures, &head->who);
	struct held_sample held = {*head, *sample, *labels, holds_gil};

	if (enclosure && enclosure->waiting_since && admission->held.count < MAX_HELD_SAMPLES)
		array_push(&admission->held, held);
	else
		settle(admission, profile, &held, enclosure);
}

void admission_release(struct admission *admission, struct profile *profile, bool all)
{
	size_t kept = 0;

	array_each(held, &admission->held) {
		const struct enclosure *enclosure =
			enclosures_get(admission->enclosures, &held->head.who);

		if (!all && enclosure && enclosure->waiting_since)
			admission->held.items[kept++] = *held;
		else
			settle(admission, profile, held, enclosure);
	}
	admission->held.count = kept;
	if (!kept)
		array_free(&admission->held);
}
