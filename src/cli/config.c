#include "cli/config.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memstream.h"
#include "base/text.h"
#include "base/variable.h"
#include "cli/config_match.h"
#include "daemon/config_file.h"

#define USUAL_CONFIG "/etc/brood/brood.conf"
#define VARIABLE_PREFIX "BROOD_"

/* Kubernetes and others set variables with our prefix too, so only near misses are pointed out. */
#define NEAR_MISS_EDITS 2

struct config {
	struct daemon_settings *settings; /* which keep the values */
	assignment_list assignments;
	size_t stronger; /* how many of those came from sources before the present one */
};

static void config_clear(struct config *config)
{
	daemon_settings_unref(config->settings);
	array_free(&config->assignments);
}

/* These say what to do with the settings, and aren't settings themselves. */
static bool is_a_request(const struct option_spec *spec)
{
	return strcmp(spec->name, "help") == 0 || strcmp(spec->name, "check-config") == 0;
}

bool config_allows(const struct option_spec *spec)
{
	return !is_a_request(spec) && strcmp(spec->name, "config") != 0;
}

static bool is_overridden(const struct config *config, const struct option_spec *spec)
{
	for (size_t i = 0; i < config->stronger; i++)
		if (config->assignments.items[i].spec == spec)
			return true;
	return false;
}

/* A value must be right even if it is overridden. */
static int assign(struct config *config, const char *origin, const struct option_spec *spec,
		  const char *given)
{
	char *value;
	const char *expected = config_match_value(spec, given, &value);

	if (!expected) {
		daemon_settings_keep(config->settings, value);
		if (is_overridden(config, spec))
			return 0;
		array_push(&config->assignments, (struct assignment){spec, value});
		expected = option_set(spec, command_field(&daemon_command, spec, config->settings),
				      value);
	}
	return expected ? log_failure(-EINVAL, "%s: %s can't be '%.200s'. It takes %s", origin,
				      spec->name, given ?: "", expected)
			: 0;
}

static int take_flags(struct config *config, const assignment_list *flags)
{
	array_each(flag, flags)
		if (assign(config, "the command line", flag->spec, flag->value) < 0)
			return -EINVAL;
	return 0;
}

static int take_environment(struct config *config)
{
	config->stronger = config->assignments.count;
	for (char **entry = environ; *entry; entry++) {
		autofree char *variable = xstrndup(*entry, strcspn(*entry, "="));
		autofree char *value = variable_read(variable);
		const char *name = text_after(variable, VARIABLE_PREFIX);
		const struct option_spec *spec;
		size_t edits;

		if (!name || !value)
			continue;
		spec = config_match_name(name, &edits);
		if (edits > NEAR_MISS_EDITS || is_a_request(spec))
			continue;
		if (edits)
			log_warning("%s is ignored, since it names no option. The nearest is %s",
				    variable, spec->name);
		else if (assign(config, variable, spec, value) < 0)
			return -EINVAL;
	}
	return 0;
}

static int take_line(struct config *config, const char *path, const struct config_line *line)
{
	autofree char *origin = xasprintf("%s:%u", path, line->number);
	size_t edits;
	const struct option_spec *spec = config_match_name(line->name, &edits);

	if (edits)
		return log_failure(-EINVAL, "%s: there is no setting '%.200s'. The nearest is %s%s",
				   origin, line->name, spec->name,
				   line->value ? "" : ". A line reads `name = value`");
	if (!config_allows(spec))
		return log_failure(-EINVAL, "%s: %s can't be set in the file. Use --%s", origin,
				   spec->name, spec->name);
	return assign(config, origin, spec, line->value);
}

static int take_file(struct config *config)
{
	const char *named = config->settings->config_file, *path = named ?: USUAL_CONFIG;
	cleanup(config_lines_clear) config_lines lines = {};

	config->stronger = config->assignments.count;
	if (config_file_read(path, named, &lines) < 0)
		return -EINVAL;
	array_each(line, &lines)
		if (take_line(config, path, line) < 0)
			return -EINVAL;
	return 0;
}

static int take_all(struct config *config, const assignment_list *flags)
{
	if (take_flags(config, flags) < 0 || take_environment(config) < 0 ||
	    take_file(config) < 0 || session_options_resolve(&config->settings->session) < 0 ||
	    push_settings_resolve(&config->settings->push) < 0)
		return -EINVAL;
	retention_warn_of_ambiguity(&config->settings->retention);
	return 0;
}

/* Those that `record` has too say what is sampled, and how. */
static bool is_of_the_session(const struct option_spec *spec)
{
	return spec->type != OPTION_NO_FIELD && command_takes(&record_command, spec);
}

/* In the tables' order, so that the order of the file doesn't matter. */
static void write_options(const struct config *config,
			  bool (*wanted)(const struct option_spec *spec), FILE *out)
{
	command_each_option(spec, &daemon_command) {
		array_each(assignment, &config->assignments) {
			const char *const *quotes;

			if (assignment->spec != spec || !wanted(spec))
				continue;
			quotes = config_file_quotes(assignment->value);
			fprintf(out, "%s = %s%s%s\n", spec->name, quotes[0], assignment->value,
				quotes[1]);
		}
	}
}

static char *session_key(const struct config *config)
{
	char *text;
	size_t size;
	FILE *out = memstream_open(&text, &size);

	write_options(config, is_of_the_session, out);
	fprintf(out, "%d %" PRIx64, config->settings->session.sampling.memory,
		rule_set_hash(config->settings->session.rules));
	fclose(out);
	return text;
}

int config_load(const assignment_list *flags, struct daemon_settings **ret)
{
	cleanup(config_clear) struct config config = {.settings = daemon_settings_new()};
	int r = take_all(&config, flags);

	if (r < 0)
		return r;
	config.settings->verbose =
		strcmp(assignments_find(&config.assignments, "verbose") ?: "no", "yes") == 0;
	config.settings->session_key = daemon_settings_keep(config.settings, session_key(&config));
	*ret = TAKE_PTR(config.settings);
	return 0;
}

static void write_description(const struct config *config, const struct option_spec *spec,
			      FILE *out)
{
	autofree char *text = NULL, *printable = NULL;

	if (spec->describe && config_allows(spec) &&
	    assignments_find(&config->assignments, spec->name))
		text = spec->describe(command_field(&daemon_command, spec, config->settings));
	if (!text)
		return;
	printable = text_printable(text, strlen(text));
	fprintf(out, "# %s: %s\n", spec->name, printable);
}

int config_write(const assignment_list *flags, FILE *out)
{
	cleanup(config_clear) struct config config = {.settings = daemon_settings_new()};
	int r = take_all(&config, flags);

	if (r < 0)
		return r;
	command_each_option(spec, &daemon_command)
		write_description(&config, spec, stderr);
	array_each(server, &config.settings->push.servers)
		fprintf(stderr, "# push: %s\n", server->url);
	write_options(&config, config_allows, out);
	return 0;
}
