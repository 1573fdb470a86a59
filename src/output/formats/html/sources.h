/* The source of the profile's functions, for a page that was asked to hold it. */
#pragma once

#include <jansson.h>

#include "output/format.h"

/* `sources` of `Stored` in page/profile.js: empty without --source-dir. Warns of what is amiss. */
json_t *page_sources_json(const struct profile *profile, const string_list *folders);
