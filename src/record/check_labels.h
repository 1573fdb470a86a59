/* For `brood check`: which rules for labels match each process, and why one doesn't. */
#pragma once

#include "process/space.h"
#include "runtime/labels/rules.h"

/* Starts with the rules, and otherwise zeroed. */
struct label_check {
	const struct rule_set *rules;
	ARRAY(char *) rows;
	bool is_loaded[MAX_RULE_SITES]; /* in any process */
	size_t unreadable;		/* processes */
};

/* Of one interpreter that can be read. */
void label_check_add(struct label_check *check, pid_t pid, const struct region *region);

/* Prints what there is to say, and frees it. */
void label_check_finish(struct label_check *check);
