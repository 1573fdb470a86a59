/* --app-only: the user's own frames, each with the one library call that it makes. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

/* A new profile with the same totals. The patterns are those of own_code_frames(). */
struct profile *profile_app_only(const struct profile *profile, const string_list *patterns);
