#include "output/group.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* A group reads as a text label, followed by a number label if it has one: `gunicorn (4711)`. */
static const struct group {
	const char *name;
	string_id text, number;
	const char *if_absent;
} groups[GROUP_KEY_COUNT] = {
	[GROUP_CONTAINER] = {"container", LABEL_CONTAINER, .if_absent = "[host]"},
	[GROUP_UNIT] = {"unit", LABEL_UNIT, .if_absent = "[no unit]"},
	[GROUP_PROCESS] = {"process", .text = LABEL_PROCESS},
	[GROUP_PID] = {"pid", LABEL_PROCESS, .number = LABEL_PID},
	[GROUP_THREAD] = {"thread", LABEL_THREAD, .number = LABEL_TID},
	[GROUP_TASK] = {"task", .text = LABEL_TASK},
	[GROUP_STATE] = {"state", .text = LABEL_STATE},
	[GROUP_PHASE] = {"phase", .text = LABEL_PHASE},
};

int grouping_parse(const char *list, struct grouping *ret)
{
	autofree char *copy = xstrdup(list);
	bool is_taken[GROUP_KEY_COUNT] = {};
	struct grouping grouping = {};

	for (char *name, *rest = strcmp(list, "none") ? copy : NULL; (name = strsep(&rest, ","));) {
		enum group_key key = 0;

		while (key < GROUP_KEY_COUNT && strcmp(name, groups[key].name) != 0)
			key++;
		if (key == GROUP_KEY_COUNT || TAKE(is_taken[key], true))
			return -EINVAL;
		grouping.keys[grouping.count++] = key;
	}
	*ret = grouping;
	return 0;
}

const char *group_key_name(enum group_key key)
{
	return groups[key].name;
}

char *group_text(const struct profile *profile, labels_id labels, enum group_key key)
{
	const struct group *group = &groups[key];
	const char *text = profile_label_text(profile, labels, group->text);
	int64_t number = group->number ? profile_label_number(profile, labels, group->number) : 0;

	if (number) {
		text = *text ? text : profile_label_text(profile, labels, LABEL_PROCESS);
		text = *text ? text : MARKER_UNKNOWN;

		/* IDs differ between runs. */
		return profile_is_diff(profile) ? xstrdup(text)
						: xasprintf("%s (%" PRId64 ")", text, number);
	}
	text = *text ? text : group->if_absent;
	return text ? xstrdup(text) : NULL;
}

char *group_track_name(const struct profile *profile, labels_id labels)
{
	const char *task = profile_label_text(profile, labels, LABEL_TASK);
	autofree char *thread = group_text(profile, labels, GROUP_THREAD);

	return xasprintf("%s%s%s", task, *task ? " in " : "", thread ?: MARKER_UNKNOWN);
}
