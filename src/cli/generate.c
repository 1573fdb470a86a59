#include "cli/generate.h"

#include <string.h>

#include "base/log.h"
#include "cli/config.h"
#include "output/format.h"

#define LINE_WIDTH 80
#define HELP_MARGIN 27

static const char *const synopses[] = {
	[OPERANDS_NONE] = "",
	[OPERANDS_COMMAND] = " [-- COMMAND...]",
	[OPERANDS_INPUTS] = " INPUT...",
	[OPERANDS_PIDS] = " [PID...]",
};

/* Each line starts with the margin, which for the first has been written, and a space. */
static void write_wrapped(const char *text, const char *margin, FILE *out)
{
	for (int column = (int)strlen(margin); *text;) {
		int length = (int)strcspn(text, " ");

		if (column + 1 + length > LINE_WIDTH)
			column = fprintf(out, "\n%s", margin) - 1;
		column += fprintf(out, " %.*s", length, text);
		text += length + (text[length] == ' ');
	}
	fputc('\n', out);
}

void help_write(const struct command *command, FILE *out)
{
	autofree char *margin = xasprintf("%*s", HELP_MARGIN, "");

	fprintf(out, "Usage: brood %s [options]%s\n\n%s.\n\nOptions (defaults in brackets):\n",
		command->name, synopses[command->operands], command->summary);
	command_each_option(spec, command) {
		int column = spec->letter ? fprintf(out, "  -%c, ", spec->letter)
					  : fprintf(out, "      ");

		column += fprintf(out, "--%s %s", spec->name, spec->value ?: "");
		if (column > HELP_MARGIN)
			fprintf(out, "\n%s", margin);
		else
			fputs(margin + column, out);
		write_wrapped(spec->help, margin, out);
	}
}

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
static void write_man(FILE *out)
{
	command_each(command) {
		fprintf(out, ".SS brood %s [options]", command->name);
		write_roff(synopses[command->operands], out);
		fputc('\n', out);
		write_roff(command->summary, out);
		fputs(".\n", out);
		command_each_option(spec, command)
			write_man_option(spec, out);
	}
}

static void write_config(FILE *out)
{
	fputc('#', out);
	write_wrapped(
		"The settings of `brood daemon`, with their defaults in brackets. Flags and BROOD_* variables beat this file. After a change, run `systemctl reload brood`.",
		"#", out);
	command_each_option(spec, &daemon_command) {
		if (!config_allows(spec))
			continue;
		fputs("\n#", out);
		write_wrapped(spec->help, "#", out);
		fprintf(out, "#%s = %s\n", spec->name, spec->value ?: "yes");
	}
}

int generate_run(const char *what)
{
	static const struct {
		const char *name;
		void (*write)(FILE *out);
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
		kinds[i].write(stdout);
		r = format_finish(stdout);
		if (r < 0)
			return log_failure(EXIT_FAILURE, "cannot write: %s", strerror(-r));
		return EXIT_SUCCESS;
	}
	return log_failure(EXIT_USAGE, "--generate takes man, config, bash or zsh");
}
