/* The daemon's own options. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/topics.h"
#include "daemon/settings.h"

#define MOST_MONTHS 24 /* that anybody would keep profiles for */

static const char *set_max_overhead(void *share, const char *value)
{
	double percent;

	if (!option_parse_percent(value, 100, &percent) || percent < 0.001)
		return "a percentage of all CPUs from 0.001 to 100, such as 1, 0.5 or 2%";
	*(double *)share = percent / 100;
	return NULL;
}

static char *describe_overhead(const void *share)
{
	return xasprintf("%g%% of all CPUs", 100 * *(const double *)share);
}

static const char *format_names(void)
{
	static char names[256];
	int length = snprintf(names, sizeof(names), "names separated by commas, out of");

	format_each(format)
		if (format_is_storable(format))
			length += snprintf(names + length, sizeof(names) - length, "%s %s",
					   format == all_formats[0] ? "" : ",", format->name);
	return names;
}

static const char *set_formats(void *field, const char *value)
{
	format_list *others = field;
	autofree char *copy = xstrdup(value);

	others->count = 0;
	for (char *rest = copy; rest;) {
		const struct format *format = format_find(strsep(&rest, ","));
		bool chosen = format == &pprof_format;

		if (!format || !format_is_storable(format))
			return format_names();
		array_each(other, others)
			chosen |= *other == format;
		if (!chosen)
			array_push(others, format);
	}
	return NULL;
}

static char *describe_formats(const void *others)
{
	char *text = xstrdup("pprof");

	array_each(format, (const format_list *)others)
		text_list_add(&text, "", (*format)->name);
	return text;
}

static const char *unit_of(const char *value)
{
	return value + strspn(value, DIGITS ". ");
}

/* To backup tools `30` is days or copies, and `6M` and `6m` are months. */
static bool may_mean_longer(const char *value, uint64_t ns)
{
	const char *unit = unit_of(value);

	return !*unit || strcmp(unit, "M") == 0 ||
	       (strcmp(unit, "m") == 0 && ns <= NS_PER_S * 60 * MOST_MONTHS);
}

static const char *set_keep(void *field, const char *value)
{
	struct limit *keep = field;

	if (parse_duration(value, &keep->value) < 0 || keep->value < NS_PER_S)
		return "a time of 1s or more, such as 90m, 12h, 7d or 2w";
	keep->is_ambiguous = may_mean_longer(value, keep->value);
	return NULL;
}

static const char *set_max_size(void *field, const char *value)
{
	struct limit *size = field;

	/* Whoever writes `500` means megabytes, and would lose every profile. */
	if (parse_size(value, &size->value) < 0 || size->value < KIB(1))
		return "a size of 1K or more, such as 500M or 1.5G";
	size->is_ambiguous = !*unit_of(value) && size->value < MIB(1);
	return NULL;
}

static char *describe_keep(const void *keep)
{
	return describe_duration(((const struct limit *)keep)->value);
}

static char *describe_max_size(const void *size)
{
	return describe_size(((const struct limit *)size)->value);
}

static const char *set_metrics_file(void *path, const char *value)
{
	*(const char **)path = value;
	return *path_basename(value) ? NULL : "a file";
}

/* clang-format off */
const struct option_spec overhead_options[] = {
	{"max-overhead", 0, "PERCENT",
	 "the most that brood may cost, of all CPUs (1; with -F or --mode, no limit)",
	 AMOUNT(daemon_settings, max_overhead, set_max_overhead), .describe = describe_overhead},
	{},
};

const struct option_spec daemon_options[] = {
	{"output-dir", 0, "DIR", "where the profiles go (/var/lib/brood)",
	 PATH(daemon_settings, output_dir, "a folder")},
	{"interval", 0, "TIME", "the length of each profile, from 1s (60s)",
	 DURATION(daemon_settings, interval_ns, NS_PER_S, UINT64_MAX,
		  "a time of 1s or more, such as 60, 60s, 1.5m or 2h")},
	{"memory", 0, NULL,
	 "memory profiles too, and one for each OOM kill, in the subfolder `memory`",
	 SWITCH(daemon_settings, session.sampling.memory)},
	{"formats", 0, "LIST", "formats to write beside pprof, such as folded,html (pprof)",
	 KEYWORDS(daemon_settings, other_formats, set_formats), .describe = describe_formats},
	{"keep", 0, "TIME", "delete profiles older than this (7d)",
	 AMOUNT(daemon_settings, retention.keep_ns, set_keep), .describe = describe_keep},
	{"max-size", 0, "SIZE", "delete the oldest profiles once all take more than this (1G)",
	 AMOUNT(daemon_settings, retention.max_size, set_max_size), .describe = describe_max_size},
	{"metrics-file", 0, "FILE",
	 "write samples, losses and brood's own costs there, as Prometheus text; node_exporter reads only *.prom",
	 CUSTOM(daemon_settings, metrics_file, set_metrics_file), .describe = option_describe_path},
	{"config", 0, "FILE",
	 "lines of `name = value`, with these options' names; SIGHUP reads it again (/etc/brood/brood.conf)",
	 PATH(daemon_settings, config_file, "a file")},
	{"check-config",
	 .help = "print the settings that flags, BROOD_* variables and the file add up to, and exit"},
	{},
};
/* clang-format on */
