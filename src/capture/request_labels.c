#include "capture/request_labels.h"

#include <string.h>

#include "runtime/labels/findings.h"

#define MAX_VALUES 1000

void labeller_clear(struct labeller *labeller)
{
	for (size_t label = 0; label < MAX_RULE_LABELS; label++)
		interner_clear(&labeller->values[label]);
}

/* IDs are as many as there are requests, and would be of no use as [other]. */
static bool has_room(struct labeller *labeller, size_t label, const char *text)
{
	struct interner *values = &labeller->values[label];
	uint32_t id;

	if (label_is_of_trace(labeller->rules->labels[label]) ||
	    interner_find(values, text, strlen(text), &id))
		return true;
	if (interner_count(values) == MAX_VALUES)
		return false;
	interner_add(values, text, strlen(text));
	return true;
}

struct request_labels labeller_take(struct labeller *labeller, struct profile *profile,
				    struct cursor findings, loss_set *losses)
{
	cleanup(label_values_clear) struct label_values found = {};
	struct request_labels labels = {};

	if (!labeller->rules || !findings.left)
		return labels;
	found = findings_resolve(labeller->rules, findings);
	for (size_t label = 0; label < labeller->rules->label_count; label++) {
		const char *text = found.texts[label];

		if (text && !has_room(labeller, label, text)) {
			text = OTHER_VALUES;
			*losses |= LOSS_BIT(LOSS_LABEL_VALUES);
		}
		if (text)
			labels.values[label] = profile_add_string(profile, text);
	}
	*losses |= (found.has_moved ? LOSS_BIT(LOSS_LABEL_MOVED) : 0) |
		   (found.has_unread ? LOSS_BIT(LOSS_LABEL_UNREAD) : 0);
	return labels;
}

size_t labeller_pairs(const struct labeller *labeller, struct profile *profile,
		      const struct request_labels *labels, struct label_pair *pairs)
{
	size_t count = 0;

	for (size_t label = 0; label < MAX_RULE_LABELS; label++)
		if (labels->values[label])
			pairs[count++] = TEXT_LABEL(
				profile_add_string(profile, labeller->rules->labels[label]),
				labels->values[label]);
	return count;
}
