#include "native/unwind/x86_64/frames.h"

#include "native/unwind/guess.h"

struct rule rule_with_cfa(struct term cfa)
{
	struct rule rule = {.kind = RULE_STEP, .cfa = cfa};

	rule_restore(&rule, REGISTER_PC, PUSHED_RETURN_ADDRESS);
	return rule;
}

struct rule arch_frame_pointer_rule(const struct unwind_input *input, const struct state *state)
{
	uint64_t sp = state->values[REGISTER_SP], fp = state->values[REGISTER_FP];
	struct frame_record record;
	struct rule rule;
	struct code code;

	/* Between the push of the caller's frame pointer and its own, or between pop and return. */
	for (int64_t below = 0; !state->in_call && below <= 8; below += 8) {
		if (stack_read(input, sp - below, &record, sizeof(record)) != STEPPED ||
		    record.frame_pointer != fp)
			continue;
		code_at(input, record.return_address - 1, &code);
		if (code.kind != CODE_NONE)
			return rule_with_cfa(term_at(REGISTER_SP, (int64_t)sizeof(record) - below));
	}

	if (!may_be_frame_pointer(input, state))
		return (struct rule){.kind = RULE_NONE};
	rule = rule_with_cfa(term_at(REGISTER_FP, sizeof(record)));
	rule_restore(&rule, REGISTER_FP, term_load(term_at(REGISTER_FP, 0)));
	return rule;
}

bool arch_may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
			   uint64_t caller_sp)
{
	return has_return_address_below(input, callee, caller_sp - PUSHED_BY_CALL);
}

struct rule arch_go_rule(int32_t frame_size, bool is_injected)
{
	struct rule rule = rule_with_cfa(term_at(REGISTER_SP, (int64_t)frame_size + 8));

	rule.interrupts = is_injected;
	if (frame_size)
		rule_restore(&rule, REGISTER_FP, term_load(term_at(BASE_CFA, -16)));
	return rule;
}
