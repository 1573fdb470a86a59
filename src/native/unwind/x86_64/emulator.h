/* Runs code on terms rather than numbers. */
#pragma once

#include "arch/x86_64/decode.h"
#include "native/unwind/rule.h"

/* What the registers and the stack hold, in terms of the registers at the start. */
struct emulator {
	struct term registers[REGISTER_PC];
	struct store {
		struct term address, value;
	} stores[24];
	size_t store_count;
};

void emulator_start(struct emulator *emulator);

/* Applies the instruction's effect on data. A call counts as made and returned from. */
void emulator_run(struct emulator *emulator, const struct instruction *instruction);

struct term emulator_load(const struct emulator *emulator, struct term address);
