#include "native/unwind/x86_64/frames.h"

#include "base/units.h"
#include "native/unwind/guess.h"

/* A frame pointer further than this beyond the copy is taken for some other value. */
#define MAX_FRAME_SIZE KIB(64)

/* A frame pointer points at one of these. */
struct frame_record {
	uint64_t frame_pointer;
	uint64_t return_address;
};

struct rule rule_with_cfa(struct term cfa)
{
	struct rule rule = {.kind = RULE_STEP, .cfa = cfa};

	rule_restore(&rule, REGISTER_PC, RETURN_ADDRESS);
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

	if (fp < sp || fp % 8 || fp - input->stack_start > input->stack_size + MAX_FRAME_SIZE)
		return (struct rule){.kind = RULE_NONE};
	rule = rule_with_cfa(term_at(REGISTER_FP, sizeof(record)));
	rule_restore(&rule, REGISTER_FP, term_load(term_at(REGISTER_FP, 0)));
	return rule;
}

/* Then the true return address lies between sp and the record. */
bool arch_may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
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

struct rule arch_go_rule(int32_t frame_size)
{
	struct rule rule = rule_with_cfa(term_at(REGISTER_SP, (int64_t)frame_size + 8));

	if (frame_size)
		rule_restore(&rule, REGISTER_FP, term_load(term_at(BASE_CFA, -16)));
	return rule;
}
