/*
 * All that the unwinder knows of x86-64: its registers, and how to read the machine code of
 * functions that come without unwind rules. Another architecture needs its own x86*.[ch].
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "elf/file.h"

/* As DWARF numbers them. */
enum {
	REGISTER_RBX = 3,
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_R12 = 12,
	REGISTER_PC = 16,
	REGISTER_COUNT,
};

#define ELF_MACHINE EM_X86_64
#define CALLEE_SAVED (1U << REGISTER_RBX | 1U << REGISTER_FP | 0xfU << REGISTER_R12)

/* A frame pointer points at one of these. */
struct frame_record {
	uint64_t frame_pointer;
	uint64_t return_address;
};

struct rule;

/* Where the call before a return address can lead, tail calls included. Empty if there is none. */
struct call_site {
	uint64_t low, high;
};

#define CALL_TO_ANYWHERE ((struct call_site){0, UINT64_MAX})

/* Recognises hand-written pieces of C libraries: entry points, thread starts, signal returns. */
bool x86_idiom_rule(const struct elf_file *file, uint64_t address, struct rule *rule);

/*
 * Works out a rule from the way on to the function's return, or else from its prologue. `pc` is
 * the start of an instruction; `in_call` says that it is a return address.
 */
bool x86_infer_rule(const struct elf_file *file, uint64_t pc, bool in_call, struct rule *rule);

struct call_site x86_call_site(const struct elf_file *file, uint64_t return_address);
