/* A profile as the flame graph page reads it. `Stored` in page/profile.js describes the fields. */
#pragma once

#include "output/format.h"

/* Writes one JSON object, which holds no `<` and so can stand inside a script element. */
int page_data_write(const struct profile *profile, const struct format_options *options, FILE *out);
