/*
 * The processor that brood is built for. The Makefile puts one folder's processor.h on the path,
 * which defines:
 *
 *	REGISTER_COUNT		how many registers the unwinder follows, by DWARF's numbers
 *	REGISTER_SP, _FP, _PC	three of those; the pc is the last
 *	RETURN_ADDRESS_COLUMN	the one in which call frame information keeps the caller's pc
 *	ELF_MACHINE		the e_machine of its files
 *	RELOCATION_IRELATIVE	the type of relocation that calls an IFUNC's resolver
 *
 * That folder also decodes instructions, for the architecture's own files alone. They answer to
 * elf/plt.h, native/unwind/arch.h and each runtime's machine_code.h.
 *
 * All other code takes a target to be 64-bit and little-endian, with a stack that grows down.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#include "abi.h"
#include "processor.h"

/* A sample's registers, by DWARF's numbers. False if the thread runs 32-bit code. */
bool registers_to_dwarf(const struct registers *from, uint64_t to[static REGISTER_COUNT]);
