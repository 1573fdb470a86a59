/* Decoding instructions. Each is one word, whose fields the Arm architecture manual gives. */
#pragma once

#include "arch/arch.h"
#include "base/cursor.h"

#define MAX_INSTRUCTION_SIZE 4
#define MIN_CALL_SIZE 4
#define MAX_CALL_SIZE 4
#define DIRECT_CALL_SIZE 4

#define NOP 0xd503201f

struct instruction {
	uint64_t address, next;
	enum flow flow;
	uint64_t target; /* of a direct call or jump, or 0 */
	uint32_t word;
};

/* The first instruction of code that is loaded at `address`. */
bool instruction_decode(struct cursor code, uint64_t address, struct instruction *instruction);

/* Whether its bits from the highest down are these, with `.` for any. Spaces part the fields. */
bool instruction_is(const struct instruction *instruction, const char *bits);

uint32_t instruction_field(const struct instruction *instruction, unsigned lowest, unsigned width);
int64_t instruction_signed(const struct instruction *instruction, unsigned lowest, unsigned width);

/* The address that an adr or an adrp makes. False for other instructions. */
bool instruction_makes_address(const struct instruction *instruction, uint64_t *address);
