/*
 * The file of --push-headers: `Name: value` lines, comments, and `[pyroscope]` or `[otlp]`
 * before lines that are for that server alone. No message ever quotes any of it.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"

typedef ARRAY(char *) header_list;

void headers_clear(header_list *headers);

/* False if that is no header. */
bool headers_add(header_list *headers, const char *name, const char *value);

/* Appends those whose names are not there yet. */
void headers_add_missing(header_list *headers, const header_list *others);

/* Appends the lines for one protocol. A failure sets `why` to new text. */
int headers_read(const char *path, const char *protocol, header_list *headers, char **why);

/* Of values that the configuration file would read another way. */
void headers_warn_of_ambiguity(const header_list *headers);

/* Stars out whatever a server's text repeats of their values, even in part. */
void headers_hide(const header_list *headers, char *text);
