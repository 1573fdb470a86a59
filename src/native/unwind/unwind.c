#include "native/unwind/unwind.h"

#include <string.h>

#include "base/stall.h"
#include "native/unwind/guess.h"

static outcome step_in_file(const struct unwind_input *input, struct state *callee,
			    struct state *caller, bool *guessed)
{
	const struct rule *rule = cfi_rule(callee->code.cfi, state_pc(callee) - callee->code.bias);
	bool may_be_root = rule->may_be_root;
	outcome stated = UNWIND_NO_RULES, result;

	if (rule->kind == RULE_ROOT)
		return UNWIND_ROOT;
	if (rule->kind == RULE_STALE)
		return UNWIND_NO_FILE;
	if (rule->kind == RULE_STEP)
		stated = state_step(input, rule, callee, caller);
	if (stated == STEPPED || stated == UNWIND_CUT || stated == UNWIND_ROOT)
		return stated;

	/* Assembly often has rules that take no notice of its pushes, so those get a guess too. */
	*guessed = true;
	result = guess_from_code(input, callee, caller);
	if (may_be_root && result != STEPPED)
		return input->stack_size ? UNWIND_ROOT : UNWIND_CUT; /* no copy, so no telling */
	if (result == UNWIND_NO_RULES && stated == UNWIND_NO_RULES)
		result = guess_from_frame_pointer(input, callee, caller);
	return result == UNWIND_NO_RULES ? stated : result;
}

static outcome step_in_anonymous(const struct unwind_input *input, struct state *callee,
				 struct state *caller, struct native_frame *frame)
{
	struct rule rule;

	frame->is_known =
		input->find_rule &&
		input->find_rule(input, callee, callee->in_call ? frame - 1 : NULL, &rule);
	return frame->is_known ? state_step(input, &rule, callee, caller)
			       : guess_from_frame_pointer(input, callee, caller);
}

static outcome step(const struct unwind_input *input, struct state *callee, struct state *caller,
		    bool *guessed, struct native_frame *frame)
{
	/* A handler on a stack of its own: the interrupted stack wasn't copied. */
	if (callee->values[REGISTER_SP] - input->stack_start > input->stack_size &&
	    input->stack_size)
		return UNWIND_CUT;

	switch (callee->code.kind) {
	case CODE_FILE:
		return step_in_file(input, callee, caller, guessed);
	case CODE_ANONYMOUS:
		*guessed = true;
		return step_in_anonymous(input, callee, caller, frame);
	case CODE_UNREADABLE:
		return UNWIND_NO_FILE;
	case CODE_STALLED:
		return UNWIND_STALLED;
	default:
		return UNWIND_BAD_MEMORY;
	}
}

enum unwind_end unwind(const struct unwind_input *input, struct native_frame *frames,
		       size_t capacity, size_t *count)
{
	struct state states[2] = {0};
	uint64_t stalls = stall_count();
	outcome result = STEPPED;
	size_t before_guess = 0, n;

	memcpy(states[0].values, input->registers, sizeof(input->registers));
	code_at(input, state_pc(&states[0]), &states[0].code);

	for (n = 0; result == STEPPED && n < capacity; n++) {
		struct state *callee = &states[n % 2], *caller = &states[!(n % 2)];
		bool guessed = false;

		frames[n] = (struct native_frame){
			.pc = state_pc(callee),
			.sp = callee->values[REGISTER_SP],
			.code = callee->code,
		};
		result = step(input, callee, caller, &guessed, &frames[n]);
		if (stall_count() != stalls)
			result = UNWIND_STALLED;
		if (guessed && result == STEPPED)
			before_guess = n + 1;
	}

	/* A guess that leads to a dead end was probably wrong. */
	if (before_guess && (result == UNWIND_NO_RULES || result == UNWIND_BAD_MEMORY)) {
		*count = before_guess;
		return UNWIND_NO_RULES;
	}
	*count = n;
	return result == STEPPED ? UNWIND_CUT : result;
}
