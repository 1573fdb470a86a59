#include "cli/arguments.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

#define HELP_INDENT 28
#define HELP_WIDTH 80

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
static const struct option_spec *find_option(enum command_bit command, const char *word,
					     const char **value)
{
	size_t length = strcspn(word, "=");
	const struct option_spec *spec;

	for (size_t i = 0; (spec = option_at(i)); i++) {
		if (!(spec->commands & command))
			continue;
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
		if (command->bit == FOR_REPORT && word[1] == '-' &&
		    is_named(spec, word + 2, length - 2))
			return log_failure(
				-EINVAL,
				"--%s applies only while sampling: profiles hold neither cgroups nor parents. Select with --pids, --containers or --units",
				spec->name);
	return log_failure(-EINVAL, "brood %s has no option %.*s. See `brood %s --help`",
			   command->name, length, word, command->name);
}

static int take_option(const struct command *command, char *const **next, struct options *options)
{
	const char *word = *(*next)++, *value = NULL, *expected;
	const struct option_spec *spec = find_option(command->bit, word, &value);

	if (!spec)
		return refuse_option(command, word);
	if (!spec->value && value)
		return log_failure(-EINVAL, "--%s takes no value", spec->name);
	if (!spec->value) {
		*(bool *)((char *)options + spec->flag) = true;
		array_push(&options->given, (struct given_option){spec, NULL});
		return 0;
	}

	if (!value && (!**next || strcmp(**next, "--") == 0))
		return log_failure(-EINVAL, "%s needs a value: --%s %s", word, spec->name,
				   spec->value);
	value = value ?: *(*next)++;
	expected = spec->set(options, value);
	if (expected)
		return log_failure(-EINVAL, "--%s can't be '%.200s'. It takes %s", spec->name,
				   value, expected);
	array_push(&options->given, (struct given_option){spec, value});
	return 0;
}

int arguments_parse(const struct command *command, char *const *arguments, struct options *options)
{
	while (*arguments) {
		const char *word = *arguments;

		if (command->bit == FOR_RECORD && strcmp(word, "--") == 0) {
			options->command = arguments + 1;
			return arguments[1] ? 0
					    : log_failure(-EINVAL, "-- needs a COMMAND after it");
		}
		if (command->bit == FOR_REPORT && (word[0] != '-' || !word[1])) {
			array_push(&options->report.inputs, xstrdup(*arguments++));
			continue;
		}
		if (word[0] != '-' || !word[1])
			return log_failure(
				-EINVAL, "unexpected argument '%s'. %s", word,
				command->bit == FOR_RECORD
					? "Put -- before a COMMAND, and commas between PIDs"
					: "This command takes options only");
		if (take_option(command, &arguments, options) < 0)
			return -EINVAL;
	}
	return 0;
}

static void write_wrapped(const char *text, int column, FILE *out)
{
	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column >= HELP_INDENT && (column + 1 + length > HELP_WIDTH)) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", column < HELP_INDENT ? HELP_INDENT - column : 1,
				  "", length, text);
		text += length + (text[length] == ' ');
	}
	fputc('\n', out);
}

void arguments_help(const struct command *command, FILE *out)
{
	const struct option_spec *spec;

	fprintf(out, "Usage: brood %s [options]%s\n\n%s.\n\nOptions (defaults in brackets):\n",
		command->name, command->arguments, command->summary);
	for (size_t i = 0; (spec = option_at(i)); i++) {
		int column;

		if (!(spec->commands & command->bit))
			continue;
		column = spec->letter ? fprintf(out, "  -%c, ", spec->letter)
				      : fprintf(out, "      ");
		column += fprintf(out, "--%s %s", spec->name, spec->value ?: "");
		if (column >= HELP_INDENT) {
			fputc('\n', out);
			column = 0;
		}
		write_wrapped(spec->help, column, out);
	}
}
