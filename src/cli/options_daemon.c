/* The daemon's own options. */
#include "base/units.h"
#include "cli/options.h"

static const char *set_output_dir(struct options *options, const char *value)
{
	free(options->output_dir);
	options->output_dir = xstrdup(value);
	return *value ? NULL : "a folder";
}

static const char *set_interval(struct options *options, const char *value)
{
	if (parse_duration(value, &options->interval_ns) < 0 || options->interval_ns < NS_PER_S)
		return "a time of 1s or more, such as 60, 60s, 1.5m or 2h";
	return NULL;
}

/* clang-format off */
const struct option_spec daemon_options[] = {
	{"output-dir", 0, "DIR", FOR_DAEMON,
	 "where the profiles go (/var/lib/brood)",
	 .set = set_output_dir},
	{"interval", 0, "TIME", FOR_DAEMON,
	 "the length of each profile, from 1s (60s)",
	 .set = set_interval},
	{},
};
/* clang-format on */
