/* One rule, from the line `LABEL  WHERE  PATH  WORD...` on which it is written. */
#pragma once

#include "base/array.h"
#include "label_rules.h"

#define CONTEXT_SITE "context"

struct written_rule {
	char *label; /* NULL for ROLE_HAND_OVER */
	char *where, *origin;
	enum rule_role role;
	struct rule_site site; /* its names, which are empty for the context */
	ARRAY(struct rule_step) steps;
};

void written_rule_clear(struct written_rule *rule);

/*
 * Each fills in an empty rule but for its origin, and returns NULL or new text that says what is
 * wrong. A line that has no rule leaves it without steps.
 */
char *rule_parse(const char *line, struct written_rule *rule);
char *rule_for_context_variable(const char *name, struct written_rule *rule);

/* False if the text is empty, too long, or not printable ASCII. */
bool rule_name_set(struct rule_name *name, const char *text, size_t length);
