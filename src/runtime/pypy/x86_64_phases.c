#include <string.h>

#include "arch/x86_64/decode.h"
#include "runtime/pypy/phases.h"

#define LEA 0x8d
#define LEA_SIZE 7
#define SHIFT_BY_ONE 0xd1
#define IS_WIDE(prefix) (((prefix)&0xf8) == 0x48)
#define IS_RIP_RELATIVE(modrm) (((modrm)&0xc7) == 0x05)

#define MAX_STEPS_TO_STORE 6

/* Decoding every instruction would take a hundred times as long, so the opcode leads. */
void pypy_addresses_taken(struct cursor code, uint64_t address, address_list *taken)
{
	for (size_t at = 0; at + LEA_SIZE <= code.left; at++) {
		const uint8_t *bytes = code.next + at;
		int32_t distance;

		if (bytes[1] != LEA || !IS_WIDE(bytes[0]) || !IS_RIP_RELATIVE(bytes[2]))
			continue;
		memcpy(&distance, bytes + LEA_SIZE - sizeof(distance), sizeof(distance));
		array_push(taken, address + at + LEA_SIZE + distance);
	}
}

/* `sarq global`, or `sar %reg` and soon `mov %reg, global`. */
static uint64_t halved_global(struct cursor code, uint64_t address)
{
	struct instruction shift, next;

	if (!instruction_decode(code, address, &shift) ||
	    shift.decoded.mnemonic != ZYDIS_MNEMONIC_SAR)
		return 0;
	next = shift;
	for (int i = 0; i < MAX_STEPS_TO_STORE && !shift.global && next.flow == FLOW_ON; i++) {
		cursor_take(&code, next.decoded.length);
		if (!instruction_decode(code, next.next, &next))
			break;
		if (next.decoded.mnemonic == ZYDIS_MNEMONIC_MOV && next.global &&
		    instruction_register(&next, 1) == instruction_register(&shift, 0))
			return next.global;
	}
	return shift.global;
}

void pypy_halved_globals(struct cursor code, uint64_t address, address_list *globals)
{
	for (size_t at = 0; at + 1 < code.left; at++) {
		uint64_t global;

		if (code.next[at + 1] != SHIFT_BY_ONE || !IS_WIDE(code.next[at]))
			continue;
		global = halved_global(cursor_of(code.next + at, code.left - at), address + at);
		if (global)
			array_push(globals, global);
	}
}
