#include "cli/command_line.h"

#include <errno.h>
#include <string.h>

#include "base/held.h"
#include "base/log.h"
#include "cli/generate.h"
#include "record/child.h"

static bool is_named(const struct option_spec *spec, const char *name, size_t length)
{
	if (strlen(spec->name) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		if ((name[i] == '_' ? '-' : name[i]) != spec->name[i])
			return false;
	return true;
}

/* Finds `--name`, `--name=value`, `-n` or `-nvalue`, and the value if it is in the same word. */
static const struct option_spec *find_option(const struct command *command, const char *word,
					     const char **value)
{
	size_t length = strcspn(word, "=");

	command_each_option(spec, command) {
		if (word[1] == '-' && is_named(spec, word + 2, length - 2)) {
			*value = word[length] ? word + length + 1 : NULL;
			return spec;
		}
		if (spec->letter && word[1] == spec->letter) {
			*value = word[2] ? word + 2 : NULL;
			return spec;
		}
	}
	return NULL;
}

static int refuse_option(const struct command *command, const char *word)
{
	int length = (int)strcspn(word, "=");

	for (const struct option_spec *spec = selection_options; spec->name; spec++)
		if (command == &report_command && word[1] == '-' &&
		    is_named(spec, word + 2, length - 2))
			return log_failure(
				-EINVAL,
				"--%s applies only while sampling: profiles hold neither cgroups nor parents. Select with --pids, --containers or --units",
				spec->name);
	return log_failure(-EINVAL, "brood %s has no option %.*s. See `brood %s --help`",
			   command->name, length, word, command->name);
}

static int take_option(struct command_line *line, void *settings)
{
	const struct command *command = line->command;
	const char *word = *line->words++, *value = NULL, *expected;
	const struct option_spec *spec = find_option(command, word, &value);

	if (!spec)
		return refuse_option(command, word);
	if (!spec->value && value)
		return log_failure(-EINVAL, "--%s takes no value", spec->name);
	if (!spec->value)
		value = "yes";
	if (!value && (!*line->words || strcmp(*line->words, "--") == 0))
		return log_failure(-EINVAL, "%s needs a value: --%s %s", word, spec->name,
				   spec->value);

	value = value ?: *line->words++;
	expected = option_set(spec, command_field(command, spec, settings), value);
	if (expected)
		return log_failure(-EINVAL, "--%s can't be '%.200s'. It takes %s", spec->name,
				   value, expected);
	array_push(&line->flags, (struct assignment){spec, value});
	return 0;
}

static int take_pids(struct command_line *line, void *settings)
{
	const char *word = *line->words++, *unused, *expected;
	const struct option_spec *spec = find_option(line->command, "--pids", &unused);

	expected = option_set(spec, command_field(line->command, spec, settings), word);
	if (expected)
		return log_failure(-EINVAL, "unexpected argument '%.200s'. brood %s takes %s", word,
				   line->command->name, expected);
	return 0;
}

static int parse(struct command_line *line, void *settings)
{
	enum operands operands = line->command->operands;

	for (const char *word; (word = *line->words);) {
		if (operands == OPERANDS_COMMAND && strcmp(word, "--") == 0) {
			line->program = line->words + 1;
			return *line->program ? 0
					      : log_failure(-EINVAL, "-- needs a COMMAND after it");
		}
		if (word[0] == '-' && word[1]) {
			if (take_option(line, settings) < 0)
				return -EINVAL;
		} else if (operands == OPERANDS_PIDS) {
			if (take_pids(line, settings) < 0)
				return -EINVAL;
		} else if (operands == OPERANDS_INPUTS) {
			array_push(&line->inputs, *line->words++);
		} else {
			return log_failure(
				-EINVAL,
				"unexpected argument '%s'. %s. Quote a value that has spaces", word,
				operands == OPERANDS_COMMAND
					? "Put -- before a COMMAND, and commas between PIDs"
					: "This command takes options only");
		}
	}
	return 0;
}

static int failure_status(const struct command_line *line)
{
	return line->program ? EXIT_OWN_FAILURE : EXIT_FAILURE;
}

/* Parsing needs memory too, and whose failure it is must be known before. */
static void prepare_for_shortage(const struct command_line *line)
{
	for (char *const *word = line->words; *word; word++)
		if (line->command->operands == OPERANDS_COMMAND && strcmp(*word, "--") == 0)
			out_of_memory_prepare(EXIT_OWN_FAILURE, NULL, NULL);
}

bool command_line_begin(struct command_line *line, void *settings, struct session_settings *session)
{
	int r;

	prepare_for_shortage(line);
	line->status = EXIT_USAGE;
	if (parse(line, settings) < 0)
		return false;
	if (assignments_find(&line->flags, "help")) {
		help_write(line->command, stdout);
		line->status = EXIT_SUCCESS;
		return false;
	}
	if (session) {
		session->selection.command = line->program;
		if (session_options_resolve(session) < 0)
			return false;
	}
	log_set_verbose(assignments_find(&line->flags, "verbose"));
	r = line->command->has_helpers ? helpers_start() : 0;
	if (r < 0)
		line->status = log_failure(failure_status(line), "cannot start a process: %s",
					   shortage_explain_thread(r));
	return r >= 0;
}

int command_line_end(struct command_line *line, int status)
{
	array_free(&line->flags);
	array_free(&line->inputs);
	if (!helpers_in_use())
		return status;
	held_sweep_last(); /* or a helper that outlives brood would keep every file open */
	return helpers_stop() ? status : failure_status(line);
}

const char *assignments_find(const assignment_list *assignments, const char *name)
{
	const char *value = NULL;

	array_each(assignment, assignments)
		if (strcmp(assignment->spec->name, name) == 0)
			value = assignment->value;
	return value;
}
