/* The one way to take apart bytes that brood didn't write: no read passes the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *next;
	size_t left;
};

struct cursor cursor_of(const void *bytes, size_t size);

/* Steps over `size` bytes and returns where they start, or NULL if there aren't that many. */
const void *cursor_take(struct cursor *cursor, size_t size);

/* Copies the next `size` bytes out, or returns false and stays where it is. */
bool cursor_read(struct cursor *cursor, void *out, size_t size);

/* Steps over a NUL-terminated string and returns it, or NULL if it has no end. */
const char *cursor_string(struct cursor *cursor);
