/* Runs code on terms rather than numbers. */
#pragma once

#include "decode.h"
#include "elf/file.h"
#include "native/unwind/rule.h"

/* What the registers and the stack hold, in terms of the registers at the start. */
struct emulator {
	struct term registers[REGISTER_COUNT];
	struct store {
		struct term address, value;
	} stores[24];
	size_t store_count;
};

void emulator_start(struct emulator *emulator);

struct term emulator_load(const struct emulator *emulator, struct term address);

/* Unless `always`, it keeps only what a function must give back. */
void emulator_store(struct emulator *emulator, struct term address, struct term value, bool always);

/* Forgets the registers that a call may change. */
void emulator_call(struct emulator *emulator);

/* Each architecture supplies the rest. */

/* Applies the instruction's effect on data. A call counts as made and returned from. */
void emulator_run(struct emulator *emulator, const struct instruction *instruction);

/* Whether the instruction before this address takes down a frame. */
bool follows_pop(const struct elf_file *file, uint64_t address);

/* Whether a prologue may start with this code. */
bool may_start_frame(struct cursor code);
