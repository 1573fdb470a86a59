#include "native/unwind/guess.h"

#include "base/units.h"
#include "native/unwind/cfi_rules.h"

/* A frame pointer further than this beyond the copy is taken for some other value. */
#define MAX_FRAME_SIZE KIB(64)

/* Stacks are full of return addresses from finished calls, so following a call is not enough. */
static bool could_have_called(const struct state *caller, const struct state *callee)
{
	const struct code *code = &caller->code;
	uint64_t pc = caller->values[REGISTER_PC], target = state_pc(callee) - code->bias;
	const struct call_site *site;

	/* No byte of a JIT's code can be read. Signal handlers and roots aren't really called. */
	if (code->kind != CODE_FILE)
		return true;
	site = cfi_call_site(code->cfi, pc - code->bias);
	if (site->low == site->high) {
		const struct rule *rule = cfi_rule(code->cfi, pc - 1 - code->bias);

		return rule->interrupts || rule->kind == RULE_ROOT;
	}
	return target >= site->low && target < site->high;
}

static outcome try_rule(const struct unwind_input *input, const struct rule *rule,
			struct state *callee, struct state *caller)
{
	outcome result =
		rule->kind == RULE_STEP ? state_step(input, rule, callee, caller) : UNWIND_NO_RULES;

	if (result == STEPPED ? could_have_called(caller, callee) : result == UNWIND_CUT)
		return result;
	return UNWIND_NO_RULES;
}

/* The rule for a function that keeps a frame pointer, whose record may not be complete. */
static struct rule frame_pointer_rule(const struct unwind_input *input, const struct state *state)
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

	if (fp < sp || fp % 8 || fp - input->stack_start > input->stack_size + MAX_FRAME_SIZE)
		return (struct rule){.kind = RULE_NONE};
	rule = rule_with_cfa(term_at(REGISTER_FP, sizeof(record)));
	rule_restore(&rule, REGISTER_FP, term_load(term_at(REGISTER_FP, 0)));
	return rule;
}

outcome guess_from_code(const struct unwind_input *input, struct state *callee,
			struct state *caller)
{
	const struct code *code = &callee->code;
	const struct rule *rule = cfi_inferred_rule(
		code->cfi, callee->values[REGISTER_PC] - code->bias, callee->in_call);

	return try_rule(input, rule, callee, caller);
}

/*
 * A function that keeps no frame pointer often leaves its caller's in place, and following
 * that would skip the caller. Then the true return address lies between sp and the record.
 */
static bool may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
			     uint64_t caller_sp)
{
	struct state skipped = {0};
	uint64_t *word = &skipped.values[REGISTER_PC];

	for (uint64_t at = callee->values[REGISTER_SP]; at + sizeof(*word) < caller_sp;
	     at += sizeof(*word)) {
		if (stack_read(input, at, word, sizeof(*word)) != STEPPED)
			return true;
		code_at(input, *word - 1, &skipped.code);
		if (skipped.code.kind != CODE_NONE && could_have_called(&skipped, callee))
			return true;
	}
	return false;
}

outcome guess_from_frame_pointer(const struct unwind_input *input, struct state *callee,
				 struct state *caller)
{
	struct rule rule = frame_pointer_rule(input, callee);
	outcome result = try_rule(input, &rule, callee, caller);

	/* Between two frames of a JIT, an old return address is far likelier than a skipped one. */
	if (result == STEPPED &&
	    (callee->code.kind == CODE_FILE || caller->code.kind == CODE_FILE) &&
	    may_skip_a_frame(input, callee, caller->values[REGISTER_SP]))
		return UNWIND_NO_RULES;
	return result;
}
