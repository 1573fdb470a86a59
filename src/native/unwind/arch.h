/* What each architecture supplies to the unwinder, for code that has no DWARF rules. */
#pragma once

#include "native/unwind/state.h"

/* Recognises hand-written pieces of C libraries: entry points, thread starts, signal returns. */
bool arch_idiom_rule(const struct elf_file *file, uint64_t address, struct rule *rule);

/*
 * Works out a rule from the function's machine code. `pc` is the start of an instruction; `in_call`
 * says that it is a return address.
 */
bool arch_infer_rule(const struct elf_file *file, uint64_t pc, bool in_call, struct rule *rule);

/* The rule if the function keeps a frame pointer. Its frame record may not be complete. */
struct rule arch_frame_pointer_rule(const struct unwind_input *input, const struct state *state);

/* A function without a frame pointer often leaves its caller's in place, which skips the caller. */
bool arch_may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
			   uint64_t caller_sp);

/* The rule for a function of Go's that has moved sp down by this much. */
struct rule arch_go_rule(int32_t frame_size);

/* Where the call before a return address can lead, tail calls included. Empty if there is none. */
struct span arch_call_targets(const struct elf_file *file, uint64_t return_address);
