/* --focus: keeping the stacks that pass through certain frames. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

/*
 * A new profile of the samples with a frame whose text contains any of these, or matches it as a
 * POSIX extended pattern. That way a frame can be pasted with its brackets. A file is also found by
 * more of its path than is shown.
 */
struct profile *profile_focus(const struct profile *profile, const string_list *patterns);
