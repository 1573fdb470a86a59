#include "cli/generate.h"

#include <string.h>

#include "base/log.h"
#include "cli/config.h"
#include "output/writers.h"

#define COMMENT_WIDTH 80

static void write_roff(const char *text, FILE *out)
{
	fputs("\\&", out); /* or a dot at its start would make the line a request */
	for (; *text; text++) {
		const char *escaped = *text == '\\'   ? "\\e"
				      : *text == '-'  ? "\\-"
				      : *text == '\'' ? "\\(aq"
				      : *text == '`'  ? "\\(ga"
						      : NULL;

		if (escaped)
			fputs(escaped, out);
		else
			fputc(*text, out);
	}
}

static void write_man_option(const struct option_spec *spec, FILE *out)
{
	fputs(".TP\n", out);
	if (spec->letter)
		fprintf(out, "\\fB\\-%c\\fR, ", spec->letter);
	fputs("\\fB\\-\\-", out);
	write_roff(spec->name, out);
	if (spec->value) {
		fputs(" \\fI", out);
		write_roff(spec->value, out);
	}
	fputs("\\fR\n", out);
	write_roff(spec->help, out);
	fputc('\n', out);
}

/* The section on commands; packaging/brood.1.in has the rest. */
static void write_man(const struct command_table *commands, FILE *out)
{
	const struct option_spec *spec;

	array_each(command, commands) {
		fprintf(out, ".SS brood %s [options]", command->name);
		write_roff(command->arguments, out);
		fputc('\n', out);
		write_roff(command->summary, out);
		fputs(".\n", out);
		for (size_t i = 0; (spec = option_at(i)); i++)
			if (spec->commands & command->bit)
				write_man_option(spec, out);
	}
}

static void write_comment(const char *text, FILE *out)
{
	int column = fprintf(out, "#");

	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column + 1 + length > COMMENT_WIDTH)
			column = fprintf(out, "\n#") - 1;
		column += fprintf(out, " %.*s", length, text);
		text += length + (text[length] == ' ');
	}
	fputc('\n', out);
}

static void write_config(const struct command_table *commands, FILE *out)
{
	const struct option_spec *spec;

	(void)commands;
	write_comment(
		"The settings of `brood daemon`, with their defaults in brackets. Flags and BROOD_* variables beat this file. After a change, run `systemctl reload brood`.",
		out);
	for (size_t i = 0; (spec = option_at(i)); i++) {
		if (!config_allows(spec))
			continue;
		fputc('\n', out);
		write_comment(spec->help, out);
		fprintf(out, "#%s = %s\n", spec->name, spec->value ?: "yes");
	}
}

int run_generate(const char *what, const struct command_table *commands)
{
	static const struct {
		const char *name;
		void (*write)(const struct command_table *commands, FILE *out);
	} kinds[] = {
		{"man", write_man},
		{"config", write_config},
		{"bash", completion_write_bash},
		{"zsh", completion_write_zsh},
	};

	for (size_t i = 0; what && i < ARRAY_SIZE(kinds); i++) {
		int r;

		if (strcmp(what, kinds[i].name) != 0)
			continue;
		kinds[i].write(commands, stdout);
		r = format_finish(stdout);
		if (r < 0)
			return log_failure(EXIT_FAILURE, "cannot write: %s", strerror(-r));
		return EXIT_SUCCESS;
	}
	return log_failure(EXIT_USAGE, "--generate takes man, config, bash or zsh");
}
