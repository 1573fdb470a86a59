#include "native/unwind/encoding.h"

#include <dwarf.h>

static bool read_leb128(struct cursor *cursor, bool is_signed, uint64_t *value)
{
	uint8_t byte;

	*value = 0;
	for (unsigned shift = 0; shift < 64 && cursor_read(cursor, &byte, 1); shift += 7) {
		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40)
			*value |= ~UINT64_C(0x7f) << shift;
		return true;
	}
	return false;
}

static bool read_fixed(struct cursor *cursor, size_t size, bool is_signed, uint64_t *value)
{
	uint64_t sign = is_signed ? UINT64_C(1) << (8 * size - 1) : 0;

	*value = 0;
	if (!cursor_read(cursor, value, size))
		return false;
	*value = (*value ^ sign) - sign;
	return true;
}

bool cursor_uleb128(struct cursor *cursor, uint64_t *value)
{
	return read_leb128(cursor, false, value);
}

bool cursor_sleb128(struct cursor *cursor, int64_t *value)
{
	return read_leb128(cursor, true, (uint64_t *)value);
}

bool cursor_encoded(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
	bool is_signed = encoding & DW_EH_PE_signed;

	switch (encoding & 0x07) {
	case DW_EH_PE_uleb128:
		return read_leb128(cursor, is_signed, value);
	case DW_EH_PE_udata2:
		return read_fixed(cursor, 2, is_signed, value);
	case DW_EH_PE_udata4:
		return read_fixed(cursor, 4, is_signed, value);
	case DW_EH_PE_udata8:
	case DW_EH_PE_absptr:
		return read_fixed(cursor, 8, is_signed, value);
	default:
		return false;
	}
}

bool cursor_block(struct cursor *cursor, struct cursor *block)
{
	uint64_t size;
	const void *bytes = cursor_uleb128(cursor, &size) ? cursor_take(cursor, size) : NULL;

	if (bytes)
		*block = cursor_of(bytes, size);
	return bytes;
}
