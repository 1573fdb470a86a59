#include "output/formats/pprof/wire.h"

const uint8_t wire_nowhere[1];

struct wire wire_skip(struct wire wire, uint64_t tag, uint32_t last_known)
{
	if (tag >> 3 <= last_known || tag > UINT32_MAX)
		return WIRE_SPOILED;
	switch (tag & 7) {
	case WIRE_VARINT:
		wire_number(&wire);
		return wire;
	case WIRE_BYTES:
		wire_bytes(&wire);
		return wire;
	case WIRE_FIXED64:
		wire_take(&wire, sizeof(uint64_t));
		return wire;
	case WIRE_FIXED32:
		wire_take(&wire, sizeof(uint32_t));
		return wire;
	default:
		return WIRE_SPOILED;
	}
}
