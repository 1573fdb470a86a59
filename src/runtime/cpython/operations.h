/* CPython's entries in the table of runtime.h, which says what each does. */
#pragma once

#include "base/addresses.h"
#include "runtime/cpython/layout.h"
#include "runtime/runtime.h"

struct cpython_interpreter {
	struct interpreter common;
	struct cpython_build build;

	/* Up to 3.10 nothing on the C stack marks a Python call but a frame of the loop itself. */
	bool counts_loops;
	struct span loop;
	struct span cold_loop; /* the part that the compiler moved away */
	uint64_t in_cold_loop; /* an address there, until its range is known */

	bool has_trampolines, may_have_jit;
	struct span jit_shim; /* through which traces are entered, if the file has it */
};

extern const struct runtime cpython_runtime;

const char *cpython_examine(const struct elf_file *file, struct interpreter *common);
void cpython_decode_lines(struct line_table *table, unsigned format, struct cursor bytes,
			  bool whole);
enum placement cpython_place_frames(const struct thread_stacks *stacks, slot_list *slots);
bool cpython_generated_rule(const struct thread_stacks *stacks, const struct unwind_input *input,
			    const struct state *state, const struct native_frame *callee,
			    struct rule *rule);

/* What cpython_place_frames() does where the interpreter runs all frames. */
enum placement cpython_interleave(const struct thread_stacks *stacks, slot_list *slots);
