#include "daemon/push/series_limit.h"

struct value {
	struct label_pair label;
	uint64_t weight;
};

typedef ARRAY(struct value) value_list;

bool label_makes_series(const struct profile *profile, const struct label_pair *label)
{
	return label_is_of_request(label) &&
	       !label_is_of_trace(profile_string(profile, label->key));
}

bool series_folds(const struct interner *folded, const struct label_pair *label)
{
	uint32_t id;

	return interner_find(folded, label, sizeof(*label), &id);
}

/* By label, and in each the heaviest first. */
static int compare_values(const void *left, const void *right)
{
	const struct value *a = left, *b = right;

	return COMPARE(a->label.key, b->label.key) ?: COMPARE(b->weight, a->weight) ?:
		COMPARE(a->label.text, b->label.text);
}

/* Those that are not folded yet, sorted. Also counts the series that they make. */
static value_list weigh_values(const struct profile *profile, own_labels *own,
			       const struct interner *folded, size_t *series_count)
{
	cleanup(interner_clear) struct interner series = {}, numbers = {};
	value_list values = {};

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct labels labels = profile_labels(profile, sample->labels);
		struct label_pair pairs[MAX_LABELS];
		size_t own_count = own(profile, sample->labels, pairs), count = own_count;

		array_each(label, &labels) {
			uint32_t number;

			if (!label_makes_series(profile, label))
				continue;
			pairs[count++] =
				series_folds(folded, label) ? TEXT_LABEL(label->key, 0) : *label;
			if (!pairs[count - 1].text)
				continue;
			number = interner_add(&numbers, label, sizeof(*label));
			if (number == values.count)
				array_push(&values, (struct value){*label, 0});
			values.items[number].weight += sample->weight;
		}
		if (count > own_count)
			interner_add(&series, pairs, count * sizeof(*pairs));
	}
	array_sort(&values, compare_values);
	*series_count = interner_count(&series);
	return values;
}

static void fold_half(const value_list *values, struct interner *folded)
{
	size_t widest = 0, width = 0;

	for (size_t start = 0, end = 1; end <= values->count; end++) {
		if (end < values->count &&
		    values->items[end].label.key == values->items[start].label.key)
			continue;
		if (end - start > width) {
			widest = start;
			width = end - start;
		}
		start = end;
	}
	for (size_t i = widest + width / 2; i < widest + width; i++)
		interner_add(folded, &values->items[i].label, sizeof(struct label_pair));
}

void series_limit(const struct profile *profile, own_labels *own, struct interner *folded)
{
	for (;;) {
		size_t series_count;
		autoarray value_list values = weigh_values(profile, own, folded, &series_count);

		if (series_count <= MAX_REQUEST_SERIES || !values.count)
			return;
		fold_half(&values, folded);
	}
}
