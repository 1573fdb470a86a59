/* Completion for shells. A value's name in the help tells what it can be: FILE, DIR, or other. */
#include <string.h>

#include "cli/generate.h"

enum takes {
	TAKES_NOTHING,
	TAKES_FILE,
	TAKES_FOLDER,
	TAKES_TEXT
};

static enum takes what_it_takes(const struct option_spec *spec)
{
	if (!spec->value)
		return TAKES_NOTHING;
	if (strcmp(spec->value, "FILE") == 0 || strcmp(spec->value, "BASE") == 0)
		return TAKES_FILE;
	return strcmp(spec->value, "DIR") == 0 ? TAKES_FOLDER : TAKES_TEXT;
}

static void write_bash_case(enum takes takes, const char *action, FILE *out)
{
	const char *separator = "\t";

	command_each_option(spec, NULL) {
		if (what_it_takes(spec) != takes)
			continue;
		fprintf(out, "%s--%s", TAKE(separator, "|"), spec->name);
		if (spec->letter)
			fprintf(out, "|-%c", spec->letter);
	}
	fprintf(out, ")\n\t\t%sreturn ;;\n", action);
}

void completion_write_bash(FILE *out)
{
	fputs("_brood_offer() {\n"
	      "\t[[ $1 == -W ]] || compopt -o filenames 2>/dev/null\n"
	      "\tmapfile -t COMPREPLY < <(compgen \"$@\" -- \"$word\")\n"
	      "}\n\n"
	      "_brood() {\n"
	      "\tlocal word=$2 previous=$3 words files i\n\n"
	      "\tfor ((i = 2; i < COMP_CWORD; i++)); do\n"
	      "\t\t[[ ${COMP_WORDS[i]} == -- ]] || continue\n"
	      "\t\tif ((i + 1 == COMP_CWORD)); then _brood_offer -c; else _brood_offer -f; fi\n"
	      "\t\treturn\n"
	      "\tdone\n"
	      "\t[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n\n"
	      "\tcase $previous in\n",
	      out);
	write_bash_case(TAKES_FILE, "_brood_offer -f; ", out);
	write_bash_case(TAKES_FOLDER, "_brood_offer -d; ", out);
	write_bash_case(TAKES_TEXT, "", out);

	fputs("\tesac\n\n\tcase $((COMP_CWORD > 1))${COMP_WORDS[1]} in\n\t0*) words='", out);
	command_each(command)
		fprintf(out, "%s ", command->name);
	fputs("--help --version' ;;\n", out);
	command_each(command) {
		fprintf(out, "\t1%s) %swords='", command->name,
			command->operands == OPERANDS_INPUTS ? "files=yes " : "");
		command_each_option(spec, command)
			fprintf(out, " --%s", spec->name);
		fputs("' ;;\n", out);
	}
	fputs("\tesac\n"
	      "\tif [[ $files && $word != -* ]]; then _brood_offer -f; else _brood_offer -W \"$words\"; fi\n"
	      "}\n\n"
	      "complete -F _brood brood\n",
	      out);
}

/* Inside single quotes, for _arguments. */
static void write_zsh_text(const char *text, FILE *out)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", out);
		else
			fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

static void write_zsh_option(const struct option_spec *spec, FILE *out)
{
	static const char *const actions[] = {
		[TAKES_FILE] = "_files", [TAKES_FOLDER] = "_files -/", [TAKES_TEXT] = " "};

	fputs(" \\\n\t\t'*'", out);
	if (spec->letter)
		fprintf(out, "{-%c%s,", spec->letter, spec->value ? "+" : "");
	fprintf(out, "--%s%s%s'[", spec->name, spec->value ? "=" : "", spec->letter ? "}" : "");
	write_zsh_text(spec->help, out);
	fputc(']', out);
	if (spec->value) {
		fputc(':', out);
		write_zsh_text(spec->value, out);
		fprintf(out, ":%s", actions[what_it_takes(spec)]);
	}
	fputc('\'', out);
}

void completion_write_zsh(FILE *out)
{
	static const char *const operands[] = {
		[OPERANDS_COMMAND] = "*::command:_normal",
		[OPERANDS_INPUTS] = "*:input:_files",
		[OPERANDS_PIDS] = "*:process:_pids",
	};

	fputs("#compdef brood\n\nif ((CURRENT == 2)); then\n\tlocal -a names=(\n", out);
	command_each(command) {
		fprintf(out, "\t\t'%s:", command->name);
		write_zsh_text(command->summary, out);
		fputs("'\n", out);
	}
	fputs("\t)\n\t_describe command names\n\treturn\nfi\n\n"
	      "shift words\n((CURRENT--))\ncase $words[1] in\n",
	      out);
	command_each(command) {
		fprintf(out, "%s)\n\t_arguments -S", command->name);
		command_each_option(spec, command)
			write_zsh_option(spec, out);
		if (operands[command->operands])
			fprintf(out, " \\\n\t\t'%s'", operands[command->operands]);
		fputs("\n\t;;\n", out);
	}
	fputs("esac\n", out);
}
