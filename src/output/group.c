#include "output/group.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"

#define NO_FRAME ""

/* A group reads as a text label, followed by a number label if it has one: `gunicorn (4711)`. */
static const struct own_key {
	const char *name;
	string_id text, number; /* without them, the label of that name */
	const char *if_absent;	/* if not `[no NAME]` */
} own_keys[] = {
	{"container", .if_absent = "[host]"},
	{.name = "unit"},
	{"process", .if_absent = NO_FRAME},
	{"pid", LABEL_PROCESS, LABEL_PID, NO_FRAME},
	{"thread", LABEL_THREAD, LABEL_TID, NO_FRAME},
	{"task", .if_absent = NO_FRAME},
	{"state", .if_absent = NO_FRAME},
	{"phase", .if_absent = NO_FRAME},
	{.name = "memory"},
	{.name = "route"},
	{.name = "job"},
	{.name = "test"},
};

static const struct own_key *find_own_key(const char *name,
					  int (*compare)(const char *, const char *))
{
	for (size_t i = 0; i < ARRAY_SIZE(own_keys); i++)
		if (compare(name, own_keys[i].name) == 0)
			return &own_keys[i];
	return NULL;
}

char *grouping_tidy(const char *list)
{
	autofree char *words = text_file_squeeze(list);
	char *tidy = xstrdup(""), *rest;

	for (char *key = strtok_r(words, ", ", &rest); key; key = strtok_r(NULL, ", ", &rest)) {
		const struct own_key *own = find_own_key(key, strcasecmp);
		const char *name = own ? own->name : strcasecmp(key, "none") ? key : "none";

		free(TAKE(tidy, xasprintf("%s%s%s", tidy, *tidy ? "," : "", name)));
	}
	return tidy;
}

int grouping_parse(const char *list, struct grouping *ret)
{
	autofree char *copy = text_printable(list, strlen(list));
	struct grouping grouping = {.is_given = true};

	for (char *key, *rest = strcmp(list, "none") ? copy : NULL; (key = strsep(&rest, ","));) {
		if (!*key || strcmp(key, "none") == 0 || strchr(key, ';') ||
		    strlen(key) > MAX_GROUP_KEY_LENGTH || grouping.count == MAX_GROUP_KEYS)
			return -EINVAL;
		for (size_t i = 0; i < grouping.count; i++)
			if (strcmp(key, grouping.keys[i]) == 0)
				return -EINVAL;
		memcpy(grouping.keys[grouping.count++], key, strlen(key));
	}
	*ret = grouping;
	return 0;
}

static int compare_keys(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	const struct own_key *a_own = find_own_key(a, strcmp), *b_own = find_own_key(b, strcmp);

	return COMPARE(!a_own, !b_own) ?: COMPARE(a_own, b_own) ?: strcmp(a, b);
}

static bool applies(const struct label_pair *label)
{
	return label->text || label->number;
}

string_list group_keys_of(const struct profile *profile)
{
	autofree bool *is_listed = xcalloc(profile_string_count(profile), sizeof(*is_listed));
	string_list keys = {};

	for (labels_id id = 0; id < profile_labels_count(profile); id++) {
		struct labels labels = profile_labels(profile, id);

		array_each(label, &labels) {
			string_id key = label->key == LABEL_TID ? LABEL_THREAD : label->key;

			if (key && applies(label) && !TAKE(is_listed[key], true))
				array_push(&keys, profile_string(profile, key));
		}
	}
	array_sort(&keys, compare_keys);
	return keys;
}

/* Of a repeated key, the last. */
static const struct label_pair *find_label(const struct profile *profile, labels_id id,
					   const char *key)
{
	struct labels labels = profile_labels(profile, id);
	const struct label_pair *found = NULL;

	array_each(label, &labels)
		if (applies(label) && strcmp(profile_string(profile, label->key), key) == 0)
			found = label;
	return found;
}

char *group_value(const struct profile *profile, labels_id labels, const char *key)
{
	const struct label_pair *label = find_label(profile, labels, key);
	const char *text = label ? profile_string(profile, label->text) : NULL;

	if (label && label->is_number)
		return xasprintf("%" PRId64 "%s%s", label->number, *text ? " " : "", text);
	return text ? xstrdup(text) : NULL;
}

bool group_key_occurs(const struct profile *profile, const char *key)
{
	bool is_thread = strcmp(key, "thread") == 0;

	for (labels_id id = 0; id < profile_labels_count(profile); id++)
		if (find_label(profile, id, key) || (is_thread && find_label(profile, id, "tid")))
			return true;
	return false;
}

void group_warn_of_absence(const struct profile *profile, const char *key, const char *flag)
{
	autoarray string_list keys = group_keys_of(profile);
	autofree char *list = NULL;

	array_each(other, &keys)
		text_list_add(&list, "", *other);
	log_warning("no sample has the label '%s', which %s names. The profile has %s", key, flag,
		    list ?: "no labels");
}

bool group_is_request(const struct profile *profile, labels_id labels)
{
	static const char *const keys[] = {REQUEST_KEYS};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (find_label(profile, labels, keys[i]))
			return true;
	return false;
}

static char *numbered_text(const struct profile *profile, labels_id labels,
			   const struct own_key *key)
{
	const char *text = profile_label_text(profile, labels, key->text);
	int64_t number = profile_label_number(profile, labels, key->number);

	if (!number)
		return *text ? xstrdup(text) : NULL;
	text = *text ? text : profile_label_text(profile, labels, LABEL_PROCESS);
	text = *text ? text : MARKER_UNKNOWN;

	/* IDs differ between runs. */
	return profile_is_diff(profile) ? xstrdup(text)
					: xasprintf("%s (%" PRId64 ")", text, number);
}

char *group_text(const struct profile *profile, labels_id labels, const char *key)
{
	const struct own_key *own = find_own_key(key, strcmp);
	char *text = own && own->number ? numbered_text(profile, labels, own)
					: group_value(profile, labels, key);

	if (text || !own || !own->if_absent)
		return text ?: xasprintf("[no %s]", key);
	return *own->if_absent ? xstrdup(own->if_absent) : NULL;
}

char *group_cell(const struct profile *profile, labels_id labels, const char *key)
{
	return group_text(profile, labels, key) ?: xasprintf("[no %s]", key);
}

char *group_track_name(const struct profile *profile, labels_id labels)
{
	const char *task = profile_label_text(profile, labels, LABEL_TASK);
	autofree char *thread = group_text(profile, labels, "thread");

	return xasprintf("%s%s%s", task, *task ? " in " : "", thread ?: MARKER_UNKNOWN);
}
