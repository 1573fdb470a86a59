/* `brood --generate`: what is installed beside the program, made from the tables of options. */
#pragma once

#include "cli/command.h"

struct command_table {
	const struct command *items;
	size_t count;
};

/* Writes `man`, `config`, `bash` or `zsh` to standard output, and returns the exit status. */
int run_generate(const char *what, const struct command_table *commands);

void completion_write_bash(const struct command_table *commands, FILE *out);
void completion_write_zsh(const struct command_table *commands, FILE *out);
