/* What brood and its helpers send each other. Both are one program, so structs go as they are. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"

/* An ARRAY() of bytes. */
struct message {
	uint8_t *items;
	size_t count, capacity;
};

#define message_add(to, value) message_add_bytes(to, &(value), sizeof(value))
#define message_take(from, value) cursor_read(from, &(value), sizeof(value))

/* A message of just that value. */
#define message_of(value) cursor_of(&(value), sizeof(value))

/* Appends that many bytes for the caller to fill in. */
void *message_extend(struct message *to, size_t size);

void message_add_bytes(struct message *to, const void *bytes, size_t size);

/* Seven bits in each byte, the lowest first: also protobuf's varint. */
void message_add_uleb128(struct message *to, uint64_t number);

/* The text may be NULL. What is taken lasts as long as the message. */
void message_add_string(struct message *to, const char *text);
const char *message_take_string(struct cursor *from);

/* The items of an ARRAY(). Taking appends them. */
#define message_add_array(to, array)      \
	(message_add(to, (array)->count), \
	 message_add_bytes(to, (array)->items, (array)->count * sizeof(*(array)->items)))

#define message_take_array(from, array)                                            \
	({                                                                         \
		size_t count_ = message_take_count(from, sizeof(*(array)->items)); \
		array_reserve(array, count_);                                      \
		cursor_read(from, (array)->items + (array)->count,                 \
			    count_ * sizeof(*(array)->items));                     \
		(void)((array)->count += count_);                                  \
	})

/* A size_t, or 0 if the rest can't hold that many items of at least this size. */
size_t message_take_count(struct cursor *from, size_t item_size);

struct cursor message_cursor(const struct message *whole);

bool message_equals(const struct message *a, const struct message *b);
