/* Follows every way through the code from one address, each instruction about once. */
#pragma once

#include "base/interner.h"
#include "elf/instructions.h"
#include "native/unwind/emulator.h"

struct path {
	uint64_t address;
	struct emulator emulator;
	struct term call_sp; /* the highest sp at which it made a call, if it made one */
	bool has_popped;     /* sp rose, and there was no call or branch since */
};

struct search {
	/* The instruction that was reached, and the state before it. */
	struct instruction instruction;
	struct path path;

	bool incomplete; /* there were ways that could not be followed */

	struct text text;
	unsigned budget; /* of instructions, over all starts */
	bool on_path;
	struct interner forks;
	ARRAY(struct path) branches, doubtful; /* waiting to be followed, in that order */
};

void search_init(struct search *search, const struct elf_file *file, unsigned budget);
void search_done(struct search *search);

/* Forgets the ways so far. With `in_call`, the address is one that a call returns to. */
void search_start(struct search *search, uint64_t address, bool in_call);

/* Moves to another instruction, or returns false when there is none or the budget is spent. */
bool search_next(struct search *search);

/* Goes no further from the current instruction. */
void search_abandon_path(struct search *search);
