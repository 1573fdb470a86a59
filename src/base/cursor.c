#include "base/cursor.h"

#include <string.h>

struct cursor cursor_of(const void *bytes, size_t size)
{
	return (struct cursor){.next = size ? bytes : "", .left = size};
}

const void *cursor_take(struct cursor *cursor, size_t size)
{
	const uint8_t *start = cursor->next;

	if (size > cursor->left)
		return NULL;
	cursor->next += size;
	cursor->left -= size;
	return start;
}

bool cursor_read(struct cursor *cursor, void *out, size_t size)
{
	const void *start = cursor_take(cursor, size);

	if (start)
		memcpy(out, start, size);
	return start;
}

const char *cursor_string(struct cursor *cursor)
{
	return cursor_take(cursor, strnlen((const char *)cursor->next, cursor->left) + 1);
}
