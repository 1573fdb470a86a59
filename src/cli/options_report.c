/* The options that only `brood report` has. */
#include "base/units.h"
#include "cli/options.h"
#include "cli/report_time.h"

/* Times are kept as text: what `14:05` means depends on the other end of its range. */
static const char *keep_time(char **kept, const char *value)
{
	free(TAKE(*kept, xstrdup(value)));
	if (time_range_parse(value, NULL, clock_ns(CLOCK_REALTIME), &(struct time_range){}) < 0)
		return "how long ago (10m, 2h, 1d), a local time of day (14:05), or ISO 8601 (2026-12-25T14:05:00Z)";
	return NULL;
}

static const char *set_since(struct options *options, const char *value)
{
	return keep_time(&options->report.since, value);
}

static const char *set_until(struct options *options, const char *value)
{
	return keep_time(&options->report.until, value);
}

static const char *set_diff_since(struct options *options, const char *value)
{
	return keep_time(&options->report.diff_since, value);
}

static const char *set_diff_until(struct options *options, const char *value)
{
	return keep_time(&options->report.diff_until, value);
}

static const char *set_diff_ago(struct options *options, const char *value)
{
	if (parse_duration(value, &options->report.diff_ago_ns) < 0 || !options->report.diff_ago_ns)
		return "a time above zero, such as 30m, 1d or 7d";
	return NULL;
}

static const char *set_frequency(struct options *options, const char *value)
{
	if (parse_number(value, 1, NS_PER_S, &options->frequency) < 0)
		return "a whole number of samples a second, such as 100";
	return NULL;
}

static const char *add_base(struct options *options, const char *value)
{
	array_push(&options->report.bases, xstrdup(value));
	return *value ? NULL : "a profile, or a daemon's folder";
}

static const char *add_focus(struct options *options, const char *value)
{
	array_push(&options->report.focus, xstrdup(value));
	return *value ? NULL : "a part of a frame's text, or a POSIX extended pattern";
}

/* clang-format off */
const struct option_spec report_options[] = {
	{"since", 0, "WHEN", FOR_REPORT,
	 "only profiles from then on: 10m (ago), 14:05, 2026-12-25T14:05:00Z",
	 .set = set_since},
	{"until", 0, "WHEN", FOR_REPORT, "only profiles up to then", .set = set_until},
	{"focus", 0, "PATTERN", FOR_REPORT,
	 "only stacks with a frame that contains this text or matches this pattern; repeatable",
	 .set = add_focus},
	{"tree", 0, NULL, FOR_REPORT,
	 "print the call tree instead of the top list",
	 FLAG(report.tree)},
	{"diff", 0, "BASE", FOR_REPORT,
	 "show what grew and shrank since this profile or folder; repeatable",
	 .set = add_base},
	{"diff-since", 0, "WHEN", FOR_REPORT,
	 "like --since, for BASE, which is INPUT unless --diff names it",
	 .set = set_diff_since},
	{"diff-until", 0, "WHEN", FOR_REPORT, "like --until, for BASE", .set = set_diff_until},
	{"diff-ago", 0, "TIME", FOR_REPORT,
	 "compare with the range of --since and --until this much earlier, such as 1d",
	 .set = set_diff_ago},
	{"frequency", 'F', "HZ", FOR_REPORT,
	 "the rate at which folded inputs were sampled (99)",
	 .set = set_frequency},
	{},
};
/* clang-format on */
