#include "base/variable.h"

#include <string.h>

#include "base/alloc.h"

char *variable_read(const char *name)
{
	const char *text = getenv(name) ?: "";
	size_t length = strlen(text);

	while (length && strchr("\r\n", text[length - 1]))
		length--;
	if (length >= 2 && strchr("\"'", *text) && strchr(text + 1, *text) == text + length - 1) {
		text++;
		length -= 2;
	}
	return length ? xstrndup(text, length) : NULL;
}
