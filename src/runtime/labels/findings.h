/* From what the rules have found in one stack to its labels. */
#pragma once

#include "base/cursor.h"
#include "runtime/labels/rules.h"

struct label_values {
	char *texts[MAX_RULE_LABELS]; /* by number: printable, and no longer than a value may be */
	bool has_moved, has_unread;   /* which has cost a label */
};

void label_values_clear(struct label_values *values);

/* A label that any doubt touches is left out. */
struct label_values findings_resolve(const struct rule_set *set, struct cursor findings);

/* Steps over the next one, and what follows it. False at the end, or if it is malformed. */
bool findings_next(const struct rule_set *set, struct cursor *findings, struct finding *ret,
		   struct cursor *contents);
