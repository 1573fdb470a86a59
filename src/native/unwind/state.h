/* One frame's view of the thread, and the step from there to its caller's. */
#pragma once

#include "native/unwind/rule.h"
#include "native/unwind/unwind.h"

struct state {
	uint64_t values[BASE_UNKNOWN]; /* by a term's base. A register that is lost holds 0. */
	bool in_call;		       /* the pc is a return address */
	struct code code;
};

/* How an attempt to find the caller went: STEPPED, or one of the ways to end. */
typedef int outcome;
#define STEPPED (-1)

/* An address inside the instruction that the frame is at. */
static inline uint64_t state_pc(const struct state *state)
{
	return state->values[REGISTER_PC] - state->in_call;
}

/* Applies a rule of kind RULE_STEP, and checks that it leads up the stack and into code. */
outcome state_step(const struct unwind_input *input, const struct rule *rule, struct state *callee,
		   struct state *caller);

/* STEPPED if the bytes are in the copy. */
outcome stack_read(const struct unwind_input *input, uint64_t address, void *out, size_t size);

void code_at(const struct unwind_input *input, uint64_t pc, struct code *code);
