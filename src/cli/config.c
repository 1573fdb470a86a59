#include "cli/config.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memstream.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/config_file.h"
#include "cli/config_meaning.h"
#include "cli/spelling.h"

#define USUAL_CONFIG "/etc/brood/brood.conf"
#define VARIABLE_PREFIX "BROOD_"

/* Kubernetes and others set variables with our prefix too, so only near misses are pointed out. */
#define NEAR_MISS_EDITS 2

enum source {
	FROM_FILE,
	FROM_ENVIRONMENT,
	FROM_FLAGS
};

struct assignment {
	const struct option_spec *spec;
	char *value;
	enum source source;
};

struct config {
	atomic_uint references;
	ARRAY(struct assignment) assignments;
	struct options options;
};

/* These say what to do with the settings, and aren't settings themselves. */
static bool is_a_request(const struct option_spec *spec)
{
	return strcmp(spec->name, "help") == 0 || strcmp(spec->name, "check-config") == 0;
}

bool config_allows(const struct option_spec *spec)
{
	return (spec->commands & FOR_DAEMON) && !is_a_request(spec) &&
	       strcmp(spec->name, "config") != 0;
}

static const struct assignment *find(const struct config *config, const struct option_spec *spec)
{
	array_each(assignment, &config->assignments)
		if (assignment->spec == spec)
			return assignment;
	return NULL;
}

/* The sources come strongest first. A value must be right even if it is overridden. */
static int assign(struct config *config, enum source source, const char *origin,
		  const struct option_spec *spec, const char *given)
{
	const struct assignment *first = find(config, spec);
	autofree char *value = NULL;
	const char *expected = spelling_mend(spec, given, &value);

	if (!expected && first && first->source != source)
		return 0;
	if (!expected && spec->value)
		expected = spec->set(&config->options, value);
	if (expected)
		return log_failure(-EINVAL, "%s: %s can't be '%.200s'. It takes %s", origin,
				   spec->name, given ?: "", expected);
	if (!spec->value)
		*(bool *)((char *)&config->options + spec->flag) = strcmp(value, "yes") == 0;
	array_push(&config->assignments, (struct assignment){spec, TAKE_PTR(value), source});
	return 0;
}

static int take_flags(struct config *config, const struct options *flags)
{
	array_each(flag, &flags->given)
		if (!is_a_request(flag->spec) &&
		    assign(config, FROM_FLAGS, "the command line", flag->spec, flag->value) < 0)
			return -EINVAL;
	return 0;
}

static int take_environment(struct config *config)
{
	for (char **entry = environ; *entry; entry++) {
		const char *value = strchrnul(*entry, '=');
		autofree char *variable = xstrndup(*entry, value - *entry);
		const char *name = text_after(variable, VARIABLE_PREFIX);
		const struct option_spec *spec;
		size_t edits;

		if (!name || !value[0] || !value[1])
			continue;
		spec = spelling_nearest(name, &edits);
		if (edits > NEAR_MISS_EDITS || is_a_request(spec))
			continue;
		if (edits)
			log_warning("%s is ignored, since it names no option. The nearest is %s",
				    variable, spec->name);
		else if (assign(config, FROM_ENVIRONMENT, variable, spec, value + 1) < 0)
			return -EINVAL;
	}
	return 0;
}

static int take_line(struct config *config, const char *path, const struct config_line *line)
{
	autofree char *origin = xasprintf("%s:%u", path, line->number);
	size_t edits;
	const struct option_spec *spec = spelling_nearest(line->name, &edits);

	if (edits)
		return log_failure(-EINVAL, "%s: there is no setting '%.200s'. The nearest is %s%s",
				   origin, line->name, spec->name,
				   line->value ? "" : ". A line reads `name = value`");
	if (!config_allows(spec))
		return log_failure(-EINVAL, "%s: %s can't be set in the file. Use --%s", origin,
				   spec->name, spec->name);
	return assign(config, FROM_FILE, origin, spec, line->value);
}

static int take_file(struct config *config)
{
	const char *named = config->options.config_file, *path = named ?: USUAL_CONFIG;
	cleanup(config_lines_clear) config_lines lines = {};

	if (config_file_read(path, named, &lines) < 0)
		return -EINVAL;
	array_each(line, &lines)
		if (take_line(config, path, line) < 0)
			return -EINVAL;
	return 0;
}

static void warn_of_ambiguity(const struct retention *retention)
{
	autofree char *keep = describe_duration(retention->keep_ns);
	autofree char *size = describe_size(retention->max_size);

	if (retention->keep_is_ambiguous)
		log_warning(
			"keep is read as %s. Since more may be meant, profiles that are already stored are not deleted for their age. Write it in s, h or d, such as %.15gs or 30d",
			keep, ns_to_seconds(retention->keep_ns));
	if (retention->max_size_is_ambiguous)
		log_warning(
			"max-size is read as %s. Since more may be meant, profiles that are already stored don't count towards it. Write it in K, M or G, such as 500M",
			size);
}

int config_load(const struct options *flags, struct config **ret)
{
	cleanup(config_unrefp) struct config *config = config_ref(xnew(struct config));

	config->options = options_default(FOR_DAEMON);
	if (take_flags(config, flags) < 0 || take_environment(config) < 0 ||
	    take_file(config) < 0 || options_check(&config->options) < 0)
		return -EINVAL;
	config->options.retention.set_at_ns = clock_ns(CLOCK_REALTIME);
	warn_of_ambiguity(&config->options.retention);
	*ret = TAKE_PTR(config);
	return 0;
}

void config_follow(struct config *config, const struct config *old)
{
	struct retention *retention = &config->options.retention;
	const struct retention *before = &old->options.retention;

	if (retention->keep_ns == before->keep_ns && retention->max_size == before->max_size)
		retention->set_at_ns = before->set_at_ns;
}

struct config *config_ref(struct config *config)
{
	config->references++;
	return config;
}

void config_unref(struct config *config)
{
	if (!config || --config->references)
		return;
	options_clear(&config->options);
	array_each(assignment, &config->assignments)
		free(assignment->value);
	array_free(&config->assignments);
	free(config);
}

const struct options *config_options(const struct config *config)
{
	return &config->options;
}

/* In the table's order, so that the order of the file doesn't matter. */
static char *as_text(const struct config *config, bool sampling_only)
{
	const struct option_spec *spec;
	char *text;
	size_t size;
	FILE *out = memstream_open(&text, &size);

	for (size_t i = 0; (spec = option_at(i)); i++) {
		if (!config_allows(spec) ||
		    (sampling_only && (spec->commands == FOR_DAEMON || spec->commands == ~0U)))
			continue;
		array_each(assignment, &config->assignments) {
			const char *const *quotes;

			if (assignment->spec != spec)
				continue;
			quotes = config_file_quotes(assignment->value);
			fprintf(out, "%s = %s%s%s\n", spec->name, quotes[0], assignment->value,
				quotes[1]);
		}
	}
	fclose(out);
	return text;
}

bool config_sample_alike(const struct config *a, const struct config *b)
{
	autofree char *left = as_text(a, true), *right = as_text(b, true);

	return strcmp(left, right) == 0;
}

static void write_meanings(const struct config *config, FILE *out)
{
	const struct option_spec *spec;

	for (size_t i = 0; (spec = option_at(i)); i++) {
		autofree char *meaning = NULL;
		const char *value = NULL;

		array_each(assignment, &config->assignments)
			if (assignment->spec == spec)
				value = assignment->value;
		if (value && config_allows(spec))
			meaning = config_meaning(spec, value, &config->options);
		if (meaning)
			fprintf(out, "# %s: %s\n", spec->name, meaning);
	}
}

void config_write(const struct config *config, FILE *out)
{
	autofree char *text = as_text(config, false);

	write_meanings(config, stderr);
	fputs(text, out);
}
