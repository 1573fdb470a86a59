/* What samples can be grouped by, and how each group reads. A key is the name of any label. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

#define MAX_GROUP_KEYS 16
#define MAX_GROUP_KEY_LENGTH 128

/* The labels that say what a thread is working on. */
#define REQUEST_KEYS "route", "job", "test"

struct grouping {
	unsigned count;
	char keys[MAX_GROUP_KEYS][MAX_GROUP_KEY_LENGTH + 1]; /* outermost first, then zeroes */
	bool is_given;					     /* by the user */
};

/* New text: the list with one comma between its keys, and brood's own in small letters. */
char *grouping_tidy(const char *list);

/* Keys separated by commas, or `none`. -EINVAL if one is empty or repeated, or past a limit. */
int grouping_parse(const char *list, struct grouping *ret);

/* The keys of the labels that the profile has: brood's own, then the others by name. */
string_list group_keys_of(const struct profile *profile);

/* New text: the label's text or number, or NULL if there is no such label. */
char *group_value(const struct profile *profile, labels_id labels, const char *key);

/* Whether any sample has the label. */
bool group_key_occurs(const struct profile *profile, const char *key);

/* Says that no sample has the label which this flag names, and which labels there are. */
void group_warn_of_absence(const struct profile *profile, const char *key, const char *flag);

/* Whether these are the labels of a request, a job or a test. */
bool group_is_request(const struct profile *profile, labels_id labels);

/*
 * New text for the root frame of one key: `gunicorn (4711)`, `/orders`, `[no route]`. NULL where
 * a missing label is not worth a frame, as for `state` in a profile of CPU time.
 */
char *group_text(const struct profile *profile, labels_id labels, const char *key);

/* The same for a table, where that case reads `[no state]`. */
char *group_cell(const struct profile *profile, labels_id labels, const char *key);

/* `worker-3 (4720)`, or for a task `fetch-7 in MainThread (4711)`. */
char *group_track_name(const struct profile *profile, labels_id labels);
