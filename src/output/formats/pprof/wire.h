/*
 * Protobuf's wire format, and taking it apart. For use in this folder.
 *
 * Every byte of a file passes through here, so these are inline, and don't report faults one by
 * one: a fault ends the message and spoils it, and wire_is_whole() tells afterwards.
 */
#pragma once

#include "base/cursor.h"

#define WIRE_INLINE static inline __attribute__((always_inline, unused))

/* What is left of a message, or of a packed list. */
struct wire {
	const uint8_t *next, *end;
};

enum wire_type {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_BYTES,
	WIRE_FIXED32 = 5
};

/* The tags with which fields start. */
#define NUMBER_FIELD(number) ((number) << 3 | WIRE_VARINT)
#define BYTES_FIELD(number) ((number) << 3 | WIRE_BYTES)

extern const uint8_t wire_nowhere[1];
#define WIRE_SPOILED ((struct wire){wire_nowhere, wire_nowhere})

WIRE_INLINE bool wire_has_more(struct wire wire)
{
	return wire.next < wire.end;
}

WIRE_INLINE bool wire_is_whole(struct wire wire)
{
	return wire.next != wire_nowhere;
}

/* A varint, such as a tag. */
WIRE_INLINE uint64_t wire_number(struct wire *wire)
{
	const uint8_t *bytes = wire->next;
	uint64_t number = 0;

	if (__builtin_expect(bytes < wire->end && bytes[0] < 0x80, true))
		return *wire->next++;
	if (__builtin_expect(wire->end - bytes > 1 && bytes[1] < 0x80, true)) {
		wire->next += 2;
		return (bytes[0] & 0x7f) | bytes[1] << 7;
	}
	for (unsigned shift = 0; shift < 64 && wire_has_more(*wire); shift += 7) {
		if (shift == 63 && *wire->next > 1)
			break;
		number |= (uint64_t)(*wire->next & 0x7f) << shift;
		if (*wire->next++ < 0x80)
			return number;
	}
	*wire = WIRE_SPOILED;
	return 0;
}

WIRE_INLINE struct wire wire_take(struct wire *wire, uint64_t size)
{
	const uint8_t *start = wire->next;

	if (__builtin_expect(size > (uint64_t)(wire->end - start), false))
		return *wire = WIRE_SPOILED;
	wire->next += size;
	return (struct wire){start, wire->next};
}

/* A message, a string or a packed list. */
WIRE_INLINE struct wire wire_bytes(struct wire *wire)
{
	return wire_take(wire, wire_number(wire));
}

/*
 * The rest after a field that isn't wanted, whose tag has been taken. Fields up to `last_known`
 * would have been, so this one is of the wrong type.
 */
struct wire wire_skip(struct wire wire, uint64_t tag, uint32_t last_known);
