/* The rules for labels that are in force: the user's own, and then those that are built in. */
#pragma once

#include <stdint.h>

#include "base/string_list.h"
#include "label_rules.h"

struct rule_options {
	string_list files, context_variables;
	bool trace_ids;
	bool has_none;
};

void rule_options_clear(struct rule_options *options);

/* How a rule was written. */
struct rule_source {
	char *where;  /* `flask/app.py:wsgi_app`, or `context` */
	char *origin; /* `own.rules:3`, or NULL if it is built in */
};

struct rule_set {
	struct label_rules rules;
	struct rule_source sources[MAX_RULES];
	char *labels[MAX_RULE_LABELS]; /* their names, sorted */
	size_t rule_count, label_count;
};

/* Logs what is wrong. Without any rules it gives NULL. */
int rule_set_load(const struct rule_options *options, struct rule_set **ret);

/* Of this text alone, which it takes apart. `file` is for messages. */
int rule_set_parse(const char *file, char *text, struct rule_set **ret);

void rule_set_free(struct rule_set *set);
DEFINE_CLEANUP(struct rule_set *, rule_set_free);

/* Equal for sets that find the same. The set may be NULL. */
uint64_t rule_set_hash(const struct rule_set *set);

/* A label's number, or `label_count` if no rule gives it. */
size_t rule_set_label(const struct rule_set *set, const char *name);
