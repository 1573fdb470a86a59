/* What each architecture supplies to the unwinder, where DWARF's rules are missing or wrong. */
#pragma once

#include "native/unwind/state.h"

/* Recognises hand-written pieces of C libraries: entry points, thread starts, signal returns. */
bool arch_idiom_rule(const struct elf_file *file, uint64_t address, struct rule *rule);

/* Corrects a stated rule where the C library's is known to be wrong. */
void arch_mend_rule(const struct elf_file *file, uint64_t address, struct rule *rule);

/* The rule if the function keeps a frame pointer. Its frame record may not be complete. */
struct rule arch_frame_pointer_rule(const struct unwind_input *input, const struct state *state);

/* A function without a frame pointer often leaves its caller's in place, which skips the caller. */
bool arch_may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
			   uint64_t caller_sp);

/*
 * The rule for a function of Go's that has moved sp down by this much. An injected one was not
 * called, but made to look so by the runtime's signal handler.
 */
struct rule arch_go_rule(int32_t frame_size, bool is_injected);
