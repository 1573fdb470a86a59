/* The answer to --calls and --blocking, as text and as JSON. The options have the calls. */
#pragma once

#include <jansson.h>

#include "output/format.h"

void calls_write_text(const struct profile *profile, const struct format_options *options,
		      FILE *out);

/* The array that is the key `calls`. */
json_t *calls_json(const struct profile *profile, const struct format_options *options);
