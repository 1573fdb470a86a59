/*
 * Remembers an answer for each address asked about. Few answers are distinct, so each is stored
 * once. A memo that reaches its cap starts afresh, and the addresses still in use come back.
 */
#pragma once

#include "base/interner.h"

/* A zeroed one is empty. */
struct memo {
	struct memo_slot *slots;
	uint32_t capacity, count;
	struct interner answers;
};

void memo_clear(struct memo *memo);

/* Starts afresh, unless it is too small to matter. */
void memo_trim(struct memo *memo);

/* The answer, or NULL. It lasts until the memo is next changed. */
const void *memo_find(const struct memo *memo, uint64_t key);

/* Stores a copy of the answer for a key that has none, and returns the copy. */
const void *memo_add(struct memo *memo, uint64_t key, const void *answer, size_t size);
