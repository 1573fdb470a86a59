/* Numbers as DWARF and Go write them. Each function returns false if the bytes run out. */
#pragma once

#include "base/cursor.h"

bool cursor_uleb128(struct cursor *cursor, uint64_t *value);
bool cursor_sleb128(struct cursor *cursor, int64_t *value);

/* A number in one of the DW_EH_PE formats. What it is relative to is left to the caller. */
bool cursor_encoded(struct cursor *cursor, uint8_t encoding, uint64_t *value);

/* Splits off bytes that are preceded by their count. */
bool cursor_block(struct cursor *cursor, struct cursor *block);
