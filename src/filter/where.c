#include "filter/where.h"

#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"
#include "output/group_table.h"
#include "output/pattern.h"

#define MOST_VALUES_SHOWN 5

struct condition {
	struct grouping label; /* of one key */
	bool is_negated;
	char *text; /* which the pattern borrows */
	struct pattern pattern;
};

static void condition_clear(struct condition *condition)
{
	pattern_clear(&condition->pattern);
	free(condition->text);
}

static bool condition_parse(const char *text, struct condition *condition)
{
	const char *equals = strchr(text, '=');
	autofree char *name = NULL, *key = NULL;

	if (!equals || equals == text)
		return false;
	condition->is_negated = equals[-1] == '!';
	name = xstrndup(text, equals - text - condition->is_negated);
	key = grouping_tidy(name);
	condition->text = xstrdup(equals + 1);

	/* As profile_add_string() has stored the values. */
	for (char *c = condition->text; (c = strchr(c, ';'));)
		*c = ':';
	pattern_init(&condition->pattern, text_file_trim(condition->text));
	return grouping_parse(key, &condition->label) == 0 && condition->label.count == 1;
}

bool where_is_valid(const char *text)
{
	cleanup(condition_clear) struct condition condition = {};

	return condition_parse(text, &condition);
}

static bool matches(const struct condition *condition, const struct profile *profile,
		    labels_id labels)
{
	const struct pattern *pattern = &condition->pattern;
	autofree char *value = group_value(profile, labels, condition->label.keys[0]);
	autofree char *cell = group_cell(profile, labels, condition->label.keys[0]);

	return strcmp(cell, pattern->text) == 0 ||
	       (value ? pattern_is_all_of(pattern, value) : !*pattern->text);
}

bool *where_labels(const struct profile *profile, const string_list *conditions)
{
	bool *pass = xcalloc(profile_labels_count(profile), sizeof(*pass));

	memset(pass, true, profile_labels_count(profile));
	array_each(text, conditions) {
		cleanup(condition_clear) struct condition condition = {};

		condition_parse(*text, &condition);
		for (labels_id id = 0; id < profile_labels_count(profile); id++)
			pass[id] = pass[id] &&
				   matches(&condition, profile, id) != condition.is_negated;
	}
	return pass;
}

static char *costliest_values(const struct profile *profile, const struct grouping *label)
{
	cleanup(group_table_clear) struct group_table table = group_table_of(profile, label);
	char *list = NULL;

	for (size_t i = 0; i < MIN(table.rows.count, MOST_VALUES_SHOWN); i++) {
		autofree char *cell =
			group_cell(profile, table.rows.items[i].labels, label->keys[0]);

		text_list_add(&list, "", cell);
	}
	if (table.rows.count > MOST_VALUES_SHOWN)
		text_list_add(&list, "and more, which --group-by lists", "");
	return list;
}

void where_warn(const struct profile *profile, const char *text)
{
	cleanup(condition_clear) struct condition condition = {};
	autofree char *values = NULL;

	condition_parse(text, &condition);
	for (labels_id id = 0; id < profile_labels_count(profile); id++)
		if (matches(&condition, profile, id))
			return;
	if (!group_key_occurs(profile, condition.label.keys[0])) {
		group_warn_of_absence(profile, condition.label.keys[0], "--where");
		return;
	}
	values = costliest_values(profile, &condition.label);
	log_warning("no %s matches --where '%s'. A pattern must match all of a value. There are %s",
		    condition.label.keys[0], text, values);
}
