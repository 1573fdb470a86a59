/*
 * Finding the caller of code that has no rules. Each function steps only if it can verify what it
 * finds, and otherwise gives UNWIND_NO_RULES, UNWIND_CUT if the answer lies beyond the copy, or
 * UNWIND_ROOT.
 */
#pragma once

#include "native/unwind/state.h"

/* A frame pointer points at one of these. */
struct frame_record {
	uint64_t frame_pointer;
	uint64_t return_address;
};

/* For code in a file. */
outcome guess_from_code(const struct unwind_input *input, struct state *callee,
			struct state *caller);

outcome guess_from_frame_pointer(const struct unwind_input *input, struct state *callee,
				 struct state *caller);

/* Stacks are full of return addresses from finished calls, so following a call is not enough. */
bool could_have_called(const struct state *caller, const struct state *callee);

bool may_be_frame_pointer(const struct unwind_input *input, const struct state *state);

/* Whether a word from the callee's sp up to `end` could be its true return address. */
bool has_return_address_below(const struct unwind_input *input, const struct state *callee,
			      uint64_t end);
