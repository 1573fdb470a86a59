#include "cli/config_meaning.h"

#include <string.h>

#include "base/memstream.h"
#include "base/text.h"
#include "base/units.h"

#define PATTERN_CHARACTERS ".[]()*+?{}|^$\\"

struct setting {
	const char *value;
	const struct options *options;
};

static void write_and_free(char *text, FILE *out)
{
	fputs(text, out);
	free(text);
}

static void write_time(struct setting setting, FILE *out)
{
	uint64_t ns;

	if (parse_duration(setting.value, &ns) == 0)
		write_and_free(describe_duration(ns), out);
}

static void write_size(struct setting setting, FILE *out)
{
	uint64_t bytes;

	if (parse_size(setting.value, &bytes) == 0)
		write_and_free(describe_size(bytes), out);
}

static void write_path(struct setting setting, FILE *out)
{
	if (*setting.value != '/')
		fprintf(out, "%s, from the folder that the daemon starts in", setting.value);
}

static void write_frequency(struct setting setting, FILE *out)
{
	write_and_free(text_counted(setting.options->frequency, "sample{s} a second on each CPU"),
		       out);
}

static void write_period(struct setting setting, FILE *out)
{
	fputs("a sample every ", out);
	write_and_free(text_counted(setting.options->period, "event{s}"), out);
}

static void write_overhead(struct setting setting, FILE *out)
{
	fprintf(out, "%g%% of all CPUs", 100 * setting.options->max_overhead);
}

static void write_formats(struct setting setting, FILE *out)
{
	fputs("pprof", out);
	array_each(format, &setting.options->other_formats)
		fprintf(out, ", %s", (*format)->name);
}

static void write_pids(struct setting setting, FILE *out)
{
	write_and_free(text_counted(setting.options->pids.count, "process{es}"), out);
}

static void write_containers(struct setting setting, FILE *out)
{
	const struct selector *selector = &setting.options->selector;

	array_each(pattern, &selector->containers)
		fprintf(out, "%sthe %s %s", pattern == selector->containers.items ? "" : ", ",
			strpbrk(pattern->text, PATTERN_CHARACTERS) ? "pattern" : "name or ID",
			pattern->text);
}

static void write_units(struct setting setting, FILE *out)
{
	const struct selector *selector = &setting.options->selector;

	array_each(unit, &selector->units)
		fprintf(out, "%s%s", unit == selector->units.items ? "" : ", ", *unit);
}

static void write_cgroups(struct setting setting, FILE *out)
{
	const struct selector *selector = &setting.options->selector;

	array_each(path, &selector->cgroups)
		fprintf(out, "%s%s", path == selector->cgroups.items ? "" : ", ",
			**path ? *path : "/");
}

/* By the name of an option, or of its kind of value. */
static const struct {
	const char *name;
	void (*write)(struct setting setting, FILE *out);
} meanings[] = {
	{"TIME", write_time},
	{"SIZE", write_size},
	{"FILE", write_path},
	{"DIR", write_path},
	{"frequency", write_frequency},
	{"period", write_period},
	{"max-overhead", write_overhead},
	{"formats", write_formats},
	{"pids", write_pids},
	{"containers", write_containers},
	{"units", write_units},
	{"cgroups", write_cgroups},
};

char *config_meaning(const struct option_spec *spec, const char *value,
		     const struct options *options)
{
	autofree char *text = NULL;
	size_t size;
	FILE *out = memstream_open(&text, &size);

	for (size_t i = 0; spec->value && i < ARRAY_SIZE(meanings); i++)
		if (strcmp(meanings[i].name, spec->name) == 0 ||
		    strcmp(meanings[i].name, spec->value) == 0)
			meanings[i].write((struct setting){value, options}, out);
	fclose(out);
	return size ? text_printable(text, size) : NULL;
}
