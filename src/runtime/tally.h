/* One reading of a process's heap: its objects by type, or its containers by path. */
#pragma once

#include "base/interner.h"
#include "base/message.h"

enum heap_loss {
	HEAP_LOSS_UNREAD,
	HEAP_LOSS_SWAPPED,
	HEAP_LOSS_TYPES,
	HEAP_LOSS_REFERENCES,
	HEAP_LOSS_DEPTH,
	HEAP_LOSS_ITEMS,
	HEAP_LOSS_COUNT,
};

extern const struct heap_loss_text {
	const char *name;
	const char *warning; /* for text_counted(); NULL if most processes have some */
} heap_losses[HEAP_LOSS_COUNT];

/* Both are printable. Objects have an empty path. */
struct tally_key {
	const char *path, *type;
};

/* How many objects, and their bytes; or how many containers, and their items. */
struct tally_row {
	uint64_t count, size;
};

/* A zeroed one is empty. */
struct tally {
	struct interner keys; /* numbered like `rows` */
	ARRAY(struct tally_row) rows;
	uint64_t losses[HEAP_LOSS_COUNT];
	const char *refusal; /* a constant that says why there are no rows, or NULL */
};

void tally_clear(struct tally *tally);

/* Adds to the key's row, and returns its number. */
uint32_t tally_add(struct tally *tally, struct tally_key key, struct tally_row amount);

/* Zeros if it has no such row. */
struct tally_row tally_find(const struct tally *tally, struct tally_key key);

/* It lasts as long as the tally. */
struct tally_key tally_key(const struct tally *tally, uint32_t row);

void tally_give(const struct tally *tally, struct message *to);
struct tally tally_take(struct cursor from);
