#include "base/message.h"

#include <string.h>

#define MAX_LEB128_SIZE 10

void *message_extend(struct message *to, size_t size)
{
	array_reserve(to, size);
	to->count += size;
	return to->items + to->count - size;
}

void message_add_bytes(struct message *to, const void *bytes, size_t size)
{
	if (size)
		memcpy(message_extend(to, size), bytes, size);
}

void message_add_uleb128(struct message *to, uint64_t number)
{
	uint8_t *next = array_reserve(to, MAX_LEB128_SIZE) + to->count;

	for (; number >= 0x80; number >>= 7)
		*next++ = number | 0x80;
	*next++ = number;
	to->count = next - to->items;
}

void message_add_string(struct message *to, const char *text)
{
	array_push(to, text != NULL);
	if (text)
		message_add_bytes(to, text, strlen(text) + 1);
}

const char *message_take_string(struct cursor *from)
{
	uint8_t is_there;

	return message_take(from, is_there) && is_there ? cursor_string(from) : NULL;
}

size_t message_take_count(struct cursor *from, size_t item_size)
{
	size_t count;

	return message_take(from, count) && count <= from->left / item_size ? count : 0;
}

struct cursor message_cursor(const struct message *whole)
{
	return cursor_of(whole->items, whole->count);
}

bool message_equals(const struct message *a, const struct message *b)
{
	return a->count == b->count && (!a->count || memcmp(a->items, b->items, a->count) == 0);
}
