/* What arch.h asks for, from the System V ABI. */
#pragma once

#include <stdint.h>

enum {
	REGISTER_RBX = 3,
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_R12 = 12,
	REGISTER_PC = 16,
	REGISTER_COUNT,
};

#define RETURN_ADDRESS_COLUMN REGISTER_PC
#define INSTRUCTION_ALIGNMENT 1
#define CFA_OWN_OPCODES
#define ELF_MACHINE EM_X86_64
#define RELOCATION_IRELATIVE R_X86_64_IRELATIVE

#define CALLEE_SAVED (1UL << REGISTER_RBX | 1UL << REGISTER_FP | 0xfUL << REGISTER_R12)

static inline uint64_t strip_signature(uint64_t return_address)
{
	return return_address;
}
