/* What arch.h asks for, from Arm's procedure call standard and its supplement to DWARF. */
#pragma once

#include <stdint.h>

enum {
	REGISTER_X19 = 19,
	REGISTER_FP = 29,
	REGISTER_LR = 30,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
	REGISTER_COUNT,
};

#define RETURN_ADDRESS_COLUMN REGISTER_LR
#define INSTRUCTION_ALIGNMENT 4
#define ELF_MACHINE EM_AARCH64
#define RELOCATION_IRELATIVE R_AARCH64_IRELATIVE

/* It says whether the return address is signed, but stripping does no harm to one that isn't. */
#define CFA_OWN_OPCODES [DW_CFA_AARCH64_negate_ra_state] = "",

#define CALLEE_SAVED (0x3ffUL << REGISTER_X19 | 1UL << REGISTER_FP)

/* The processor knows which bits a signature takes. To one that can't sign, this is a nop. */
static inline uint64_t strip_signature(uint64_t return_address)
{
	register uint64_t link __asm__("x30") = return_address;

	__asm__("hint 7 // xpaclri" : "+r"(link));
	return link;
}
