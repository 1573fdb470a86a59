/* The syntax of the configuration file: `name = value` lines, as any editor may have saved them. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

struct config_line {
	unsigned number;
	char *name;
	char *value; /* NULL if the name stands alone */
};

typedef ARRAY(struct config_line) config_lines;

/* Logs what is wrong. A file that is missing has no lines, unless it is `required`. */
int config_file_read(const char *path, bool required, config_lines *lines);

/* The same for a file's text, which it cuts up. `path` is for messages. */
int config_file_parse(const char *path, char *text, config_lines *lines);

void config_lines_clear(config_lines *lines);

/* What to put before and after a value so that it reads back the same; often nothing. */
const char *const *config_file_quotes(const char *value);
