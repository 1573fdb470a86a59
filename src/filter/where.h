/* --where: conditions on labels, as `NAME=PATTERN` or `NAME!=PATTERN`. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

bool where_is_valid(const char *text);

/*
 * A new array that says of each set of labels whether all conditions hold. A pattern must match all
 * of the value, or of its group's text. A missing label has no value, but matches an empty pattern.
 */
bool *where_labels(const struct profile *profile, const string_list *conditions);

/* Warns if no sample has such a label, or none a value that matches. */
void where_warn(const struct profile *profile, const char *text);
