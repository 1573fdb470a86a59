/* The live view's own options. */
#include "base/units.h"
#include "cli/options.h"

static const char *set_window(struct options *options, const char *value)
{
	if (parse_duration(value, &options->window_ns) < 0 || options->window_ns < NS_PER_S ||
	    options->window_ns > 60 * NS_PER_S)
		return "a time from 1s to 60s";
	return NULL;
}

/* clang-format off */
const struct option_spec top_options[] = {
	{"window", 0, "TIME", FOR_TOP,
	 "how far back the view reaches, from 1s to 60s (10s)",
	 .set = set_window},
	{},
};
/* clang-format on */
