/* The daemon's own options. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/options.h"

#define MOST_MONTHS 24 /* that anybody would keep profiles for */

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

static const char *format_names(void)
{
	static char names[256];
	const struct format *format;
	int length = snprintf(names, sizeof(names), "names separated by commas, out of");

	for (size_t i = 0; (format = format_at(i)); i++)
		length += snprintf(names + length, sizeof(names) - length, "%s %s", i ? "," : "",
				   format->name);
	return names;
}

static const char *set_formats(struct options *options, const char *value)
{
	autofree char *copy = xstrdup(value);

	options->other_formats.count = 0;
	for (char *rest = copy; rest;) {
		const struct format *format = format_by_name(strsep(&rest, ","));
		bool chosen = format == format_by_name("pprof");

		if (!format)
			return format_names();
		array_each(other, &options->other_formats)
			chosen |= *other == format;
		if (!chosen)
			array_push(&options->other_formats, format);
	}
	return NULL;
}

static bool has_no_unit(const char *value)
{
	return !value[strspn(value, DIGITS ". ")];
}

/* To backup tools `30` is days or copies, and `6M` and `6m` are months. */
static bool may_mean_longer(const char *value, uint64_t ns)
{
	return has_no_unit(value) || text_ends_with(value, "M") ||
	       (text_ends_with(value, "m") && ns <= NS_PER_S * 60 * MOST_MONTHS);
}

static const char *set_keep(struct options *options, const char *value)
{
	uint64_t *keep = &options->retention.keep_ns;

	if (parse_duration(value, keep) < 0 || *keep < NS_PER_S)
		return "a time of 1s or more, such as 90m, 12h or 7d";
	options->retention.keep_is_ambiguous = may_mean_longer(value, *keep);
	return NULL;
}

static const char *set_max_size(struct options *options, const char *value)
{
	uint64_t *size = &options->retention.max_size;

	/* Whoever writes `500` means megabytes, and would lose every profile. */
	if (parse_size(value, size) < 0 || *size < KIB(1))
		return "a size of 1K or more, such as 500M or 1.5G";
	options->retention.max_size_is_ambiguous = has_no_unit(value) && *size < MIB(1);
	return NULL;
}

static const char *set_config(struct options *options, const char *value)
{
	free(TAKE(options->config_file, xstrdup(value)));
	return *value ? NULL : "a file";
}

static const char *set_metrics_file(struct options *options, const char *value)
{
	free(TAKE(options->metrics_file, xstrdup(value)));
	return *path_basename(value) ? NULL : "a file";
}

/* clang-format off */
const struct option_spec daemon_options[] = {
	{"output-dir", 0, "DIR", FOR_DAEMON,
	 "where the profiles go (/var/lib/brood)",
	 .set = set_output_dir},
	{"interval", 0, "TIME", FOR_DAEMON,
	 "the length of each profile, from 1s (60s)",
	 .set = set_interval},
	{"formats", 0, "LIST", FOR_DAEMON,
	 "formats to write beside pprof, such as folded,html (pprof)",
	 .set = set_formats},
	{"keep", 0, "TIME", FOR_DAEMON,
	 "delete profiles older than this (7d)",
	 .set = set_keep},
	{"max-size", 0, "SIZE", FOR_DAEMON,
	 "delete the oldest profiles once all take more than this (1G)",
	 .set = set_max_size},
	{"metrics-file", 0, "FILE", FOR_DAEMON,
	 "write samples, losses and brood's own costs there, as Prometheus text",
	 .set = set_metrics_file},
	{"config", 0, "FILE", FOR_DAEMON,
	 "lines of `name = value`, with these options' names; SIGHUP reads it again (/etc/brood/brood.conf)",
	 .set = set_config},
	{"check-config", 0, NULL, FOR_DAEMON,
	 "print the settings that flags, BROOD_* variables and the file add up to, and exit",
	 FLAG(check_config)},
	{},
};
/* clang-format on */
