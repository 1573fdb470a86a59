#include "native/unwind/guess.h"

#include "base/units.h"
#include "native/unwind/arch.h"

/* A frame pointer further than this beyond the copy is taken for some other value. */
#define MAX_FRAME_SIZE KIB(64)

bool could_have_called(const struct state *caller, const struct state *callee)
{
	const struct code *code = &caller->code;
	uint64_t pc = caller->values[REGISTER_PC], target = state_pc(callee) - code->bias;
	struct span targets;

	/* No byte of a JIT's code can be read. Signal handlers and roots aren't really called. */
	if (code->kind != CODE_FILE)
		return true;
	targets = cfi_call_targets(code->cfi, pc - code->bias);
	if (targets.start == targets.end) {
		const struct rule *rule = cfi_rule(code->cfi, pc - 1 - code->bias);

		return rule->interrupts || rule->kind == RULE_ROOT;
	}
	return span_contains(targets, target);
}

bool may_be_frame_pointer(const struct unwind_input *input, const struct state *state)
{
	uint64_t fp = state->values[REGISTER_FP];

	return fp >= state->values[REGISTER_SP] && fp % sizeof(fp) == 0 &&
	       fp - input->stack_start <= input->stack_size + MAX_FRAME_SIZE;
}

bool has_return_address_below(const struct unwind_input *input, const struct state *callee,
			      uint64_t end)
{
	struct state skipped = {0};
	uint64_t word;

	for (uint64_t at = callee->values[REGISTER_SP]; at < end; at += sizeof(word)) {
		if (stack_read(input, at, &word, sizeof(word)) != STEPPED)
			return true;
		skipped.values[REGISTER_PC] = word = strip_signature(word);
		code_at(input, word - 1, &skipped.code);
		if (skipped.code.kind != CODE_NONE && could_have_called(&skipped, callee))
			return true;
	}
	return false;
}

static outcome try_rule(const struct unwind_input *input, const struct rule *rule,
			struct state *callee, struct state *caller)
{
	outcome result =
		rule->kind == RULE_STEP ? state_step(input, rule, callee, caller) : UNWIND_NO_RULES;

	if (result == STEPPED ? could_have_called(caller, callee) : result != UNWIND_BAD_MEMORY)
		return result;
	return UNWIND_NO_RULES;
}

outcome guess_from_code(const struct unwind_input *input, struct state *callee,
			struct state *caller)
{
	const struct code *code = &callee->code;
	const struct rule *rule = cfi_inferred_rule(
		code->cfi, callee->values[REGISTER_PC] - code->bias, callee->in_call);

	return try_rule(input, rule, callee, caller);
}

outcome guess_from_frame_pointer(const struct unwind_input *input, struct state *callee,
				 struct state *caller)
{
	struct rule rule = arch_frame_pointer_rule(input, callee);
	outcome result = try_rule(input, &rule, callee, caller);

	/* Between two frames of a JIT, an old return address is far likelier than a skipped one. */
	if (result == STEPPED &&
	    (callee->code.kind == CODE_FILE || caller->code.kind == CODE_FILE) &&
	    arch_may_skip_a_frame(input, callee, caller->values[REGISTER_SP]))
		return UNWIND_NO_RULES;
	return result;
}
