/* What the fuzzers of the two readers check: all that is read can be filtered, shown and stored. */
#pragma once

#include <assert.h>

#include "filter/filters.h"
#include "output/format.h"
#include "output/imports.h"
#include "output/read.h"
#include "profile/rewrite.h"

static const struct read_options with_times = {.times = true};

static inline void check_round_trip(const struct profile *profile)
{
	format_each(format) {
		cleanup(profile_freep) struct profile *again = NULL;
		autofree char *bytes = NULL, *why = NULL;
		size_t size;
		FILE *out = open_memstream(&bytes, &size);
		int r = format->write(profile, &FORMAT_OPTIONS_DEFAULT, out);

		fclose(out);
		assert(r == 0);
		if (format != &pprof_format)
			continue;
		r = profile_parse(bytes, size, &with_times, &again, &why);
		assert(r == 0 && profile_total_weight(again) == profile_total_weight(profile));
	}
}

static inline void check_filters(const struct profile *profile)
{
	const char *hidden = "a";
	cleanup(profile_freep) struct profile *filtered = profile_copy(profile);
	cleanup(profile_freep) struct profile *imports = profile_imports(profile);

	filters_apply(&(struct filters){.app_only = true, .hidden = {&hidden, 1, 1}}, NULL,
		      &filtered);
	assert(profile_total_weight(filtered) == profile_total_weight(profile));
	filters_apply(&(struct filters){.no_idle = true}, NULL, &filtered);
	assert(profile_total_weight(imports) <= profile_total_weight(profile));
}

static inline void check_reading(const uint8_t *data, size_t size)
{
	cleanup(profile_freep) struct profile *profile = NULL;
	autofree char *why = NULL;

	/* Writing takes far longer than reading, so only some inputs go on to it. */
	if (profile_parse(data, size, &with_times, &profile, &why) < 0)
		assert(why && *why && !profile);
	else if (size % 64 == 0)
		check_round_trip(profile);
	else if (size % 64 == 1)
		check_filters(profile);
}
