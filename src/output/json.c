#include "output/json.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

#define ESCAPE_SIZE sizeof("\\u0000")

char *json_quote(const char *text)
{
	char *quoted = xmalloc(strlen(text) * ESCAPE_SIZE + sizeof("\"\"")), *end = quoted;

	*end++ = '"';
	for (; *text; text++) {
		if (strchr("\"\\<", *text))
			end += snprintf(end, ESCAPE_SIZE, "\\u%04x", *text & 0xff);
		else
			*end++ = *text;
	}
	memcpy(end, "\"", sizeof("\""));
	return quoted;
}
