/* Puts the labels that rules have found into a profile, and bounds the number of their values. */
#pragma once

#include "base/interner.h"
#include "capture/stack.h"
#include "runtime/labels/rules.h"

/* By the labels' numbers; 0 where a sample has none. */
struct request_labels {
	string_id values[MAX_RULE_LABELS];
};

/* What one profile has had so far. Without rules it gives no labels. */
struct labeller {
	const struct rule_set *rules;
	struct interner values[MAX_RULE_LABELS];
};

/* For the next profile. */
void labeller_clear(struct labeller *labeller);

/* Adds to `losses` what the labels lack. */
struct request_labels labeller_take(struct labeller *labeller, struct profile *profile,
				    struct cursor findings, loss_set *losses);

/* Returns how many pairs it gives. */
size_t labeller_pairs(const struct labeller *labeller, struct profile *profile,
		      const struct request_labels *labels, struct label_pair *pairs);
