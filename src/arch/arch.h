/*
 * The processor that brood is built for. The Makefile puts one folder's processor.h on the path,
 * which defines:
 *
 *	REGISTER_COUNT		how many registers the unwinder follows, by DWARF's numbers
 *	REGISTER_SP, _FP, _PC	three of those; the pc is the last
 *	RETURN_ADDRESS_COLUMN	the one in which call frame information keeps the caller's pc
 *	CALLEE_SAVED		a mask of those, but for sp, that a function gives back
 *	INSTRUCTION_ALIGNMENT	in bytes
 *	ELF_MACHINE		the e_machine of its files
 *	RELOCATION_IRELATIVE	the type of relocation that calls an IFUNC's resolver
 *	CFA_OWN_OPCODES		its additions to the table of operands in fde_rule.c
 *	strip_signature()	the code address in a return address
 *
 * That folder's decode.h has instruction_decode(), and the sizes of instructions. Shared code uses
 * the `address`, `next`, `flow` and `target` of a struct instruction.
 *
 * All other code takes a target to be 64-bit and little-endian, with a stack that grows down.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#include "abi.h"
#include "processor.h"

/* Whether a call leaves its return address in a register, or else pushes it. */
#define HAS_LINK_REGISTER (RETURN_ADDRESS_COLUMN != REGISTER_PC)
#define PUSHED_BY_CALL (HAS_LINK_REGISTER ? 0 : 8)

/* Where an instruction leads. */
enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_TAIL_CALL, /* a jump through the GOT */
	FLOW_RETURN,
	FLOW_TRAP,
};

/* A sample's registers, by DWARF's numbers. False if the thread runs 32-bit code. */
bool registers_to_dwarf(const struct registers *from, uint64_t to[static REGISTER_COUNT]);
