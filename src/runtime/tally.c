#include "runtime/tally.h"

#include <string.h>

const struct heap_loss_text heap_losses[] = {
	[HEAP_LOSS_UNREAD] =
		{"unread_bytes",
		 "byte{s} of its memory {was|were} not read: it has more than is read, or a part was freed meanwhile"},
	[HEAP_LOSS_SWAPPED] =
		{"swapped_bytes",
		 "byte{s} of its memory {is|are} in swap, where objects may be missed"},
	[HEAP_LOSS_TYPES] = {"untyped_objects",
			     "object{s} {is|are} not counted: it has too many types"},
	[HEAP_LOSS_REFERENCES] =
		{"unfollowed_objects",
		 "object{s} {was|were} not searched for holders: it has too many within reach of its modules"},
	[HEAP_LOSS_DEPTH] = {"too_deep_objects", NULL},
	[HEAP_LOSS_ITEMS] = {"unentered_items", NULL},
};

static struct message packed(struct tally_key key)
{
	struct message bytes = {};

	message_add_bytes(&bytes, key.path, strlen(key.path) + 1);
	message_add_bytes(&bytes, key.type, strlen(key.type));
	return bytes;
}

void tally_clear(struct tally *tally)
{
	interner_clear(&tally->keys);
	array_free(&tally->rows);
}

uint32_t tally_add(struct tally *tally, struct tally_key key, struct tally_row amount)
{
	autoarray struct message bytes = packed(key);
	uint32_t row = interner_add(&tally->keys, bytes.items, bytes.count);

	if (row == tally->rows.count)
		array_push(&tally->rows, (struct tally_row){});
	tally->rows.items[row].count += amount.count;
	tally->rows.items[row].size += amount.size;
	return row;
}

struct tally_row tally_find(const struct tally *tally, struct tally_key key)
{
	autoarray struct message bytes = packed(key);
	uint32_t row;

	return interner_find(&tally->keys, bytes.items, bytes.count, &row) ? tally->rows.items[row]
									   : (struct tally_row){};
}

struct tally_key tally_key(const struct tally *tally, uint32_t row)
{
	const char *path = interner_get(&tally->keys, row, NULL);

	return (struct tally_key){path, path + strlen(path) + 1};
}

void tally_give(const struct tally *tally, struct message *to)
{
	message_add(to, tally->refusal);
	message_add(to, tally->losses);
	for (uint32_t row = 0; row < tally->rows.count; row++) {
		struct tally_key key = tally_key(tally, row);

		message_add(to, tally->rows.items[row]);
		message_add_string(to, key.path);
		message_add_string(to, key.type);
	}
}

struct tally tally_take(struct cursor from)
{
	struct tally tally = {};

	message_take(&from, tally.refusal);
	message_take(&from, tally.losses);
	for (struct tally_row row; message_take(&from, row);) {
		const char *path = message_take_string(&from), *type = message_take_string(&from);

		tally_add(&tally, (struct tally_key){path, type}, row);
	}
	return tally;
}
