/*
 * Finding the caller of code that has no rules. Each function steps only if it can verify what it
 * finds, and otherwise gives UNWIND_NO_RULES, or UNWIND_CUT if the answer lies beyond the copy.
 */
#pragma once

#include "native/unwind/state.h"

/* For code in a file. */
outcome guess_from_code(const struct unwind_input *input, struct state *callee,
			struct state *caller);

outcome guess_from_frame_pointer(const struct unwind_input *input, struct state *callee,
				 struct state *caller);

/* Stacks are full of return addresses from finished calls, so following a call is not enough. */
bool could_have_called(const struct state *caller, const struct state *callee);
