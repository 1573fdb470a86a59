/* Decoding instructions, with Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/arch.h"
#include "base/cursor.h"

#define NO_REGISTER REGISTER_PC

#define MAX_INSTRUCTION_SIZE ZYDIS_MAX_INSTRUCTION_LENGTH
#define MIN_CALL_SIZE 2
#define MAX_CALL_SIZE 8
#define DIRECT_CALL_SIZE 5

struct instruction {
	uint64_t address, next;
	enum flow flow;
	uint64_t target; /* of a direct call or jump, or 0 */
	uint64_t global; /* the address of an operand that is relative to rip, or 0 */
	ZydisDecodedInstruction decoded;
	ZydisDecoderContext context;
};

/* The first instruction of code that is loaded at `address`. */
bool instruction_decode(struct cursor code, uint64_t address, struct instruction *instruction);

/* A step of its own, since it takes as long again. The destination comes first. */
void instruction_operands(const struct instruction *instruction,
			  ZydisDecodedOperand operands[static ZYDIS_MAX_OPERAND_COUNT]);

/* The register that this operand is, or ZYDIS_REGISTER_NONE. */
ZydisRegister instruction_register(const struct instruction *instruction, unsigned operand);

/* Whether Zydis writes it so, in Intel's syntax: "mov rdi, [rsp]", "jz +0x03". */
bool instruction_is(const struct instruction *instruction, const char *assembly);

/* The DWARF number of a whole general-purpose register, or NO_REGISTER. */
unsigned register_number(ZydisRegister name);
