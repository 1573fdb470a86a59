/* Text that is made from the tables of options: help, and what is installed beside the program. */
#pragma once

#include "cli/command.h"

void help_write(const struct command *command, FILE *out);

/* Writes `man`, `config`, `bash` or `zsh` to standard output, and returns the exit status. */
int generate_run(const char *what);

void completion_write_bash(FILE *out);
void completion_write_zsh(FILE *out);
