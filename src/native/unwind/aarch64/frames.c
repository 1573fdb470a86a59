/*
 * A call leaves its return address in the link register. A function that calls saves that with the
 * frame pointer, in a record that may lie anywhere in its frame; most others make no frame.
 */
#include "native/unwind/arch.h"
#include "native/unwind/guess.h"

#define GO_INJECTED_BYTES 16 /* in which the runtime keeps the interrupted link register */

static struct state caller_at(const struct unwind_input *input, uint64_t return_address)
{
	struct state caller = {.values[REGISTER_PC] = strip_signature(return_address),
			       .in_call = true};

	code_at(input, state_pc(&caller), &caller.code);
	return caller;
}

/* Zeros if there is none in the copy. */
static struct frame_record record_of(const struct unwind_input *input, const struct state *state)
{
	struct frame_record record = {};

	if (may_be_frame_pointer(input, state))
		stack_read(input, state->values[REGISTER_FP], &record, sizeof(record));
	record.return_address = strip_signature(record.return_address);
	return record;
}

/*
 * Whether the link register may hold a caller that the frame pointer would skip. It may as well be
 * left from a call that has returned, but then it doesn't point from a JIT's code into a file.
 */
static bool may_be_linked(const struct unwind_input *input, const struct state *state)
{
	struct state caller = caller_at(input, state->values[REGISTER_LR]);

	return !state->in_call && caller.code.kind == CODE_FILE &&
	       caller.values[REGISTER_PC] != record_of(input, state).return_address &&
	       could_have_called(&caller, state);
}

static bool is_frameless(const struct unwind_input *input, const struct state *state)
{
	return state->code.kind == CODE_ANONYMOUS && may_be_linked(input, state);
}

/* A record doesn't say where its frame ends. But the caller's rule says where its own record is. */
static uint64_t caller_sp(const struct unwind_input *input, struct frame_record record,
			  uint64_t lowest)
{
	struct state caller = caller_at(input, record.return_address);
	const struct rule *rule;
	struct term saved;
	uint64_t sp;

	if (caller.code.kind != CODE_FILE)
		return lowest;
	rule = cfi_rule(caller.code.cfi, state_pc(&caller) - caller.code.bias);
	saved = rule_value(rule, REGISTER_FP);
	if (rule->kind != RULE_STEP ||
	    !term_equal(rule->cfa, term_at(REGISTER_SP, rule->cfa.offset)) ||
	    !term_equal(saved, term_load(term_at(BASE_CFA, saved.offset))))
		return lowest;
	sp = record.frame_pointer - saved.offset - rule->cfa.offset;
	return sp >= lowest && sp - input->stack_start < input->stack_size ? sp : lowest;
}

/* Where the caller has no record, its sp is a guess, which its own caller has to bear out. */
static bool leads_on(const struct unwind_input *input, const struct rule *rule, struct state state)
{
	struct state caller, outer;

	if (state_step(input, rule, &state, &caller) != STEPPED || caller.code.kind != CODE_FILE)
		return true;
	rule = cfi_rule(caller.code.cfi, state_pc(&caller) - caller.code.bias);
	return rule->kind != RULE_STEP || rule->interrupts ||
	       state_step(input, rule, &caller, &outer) != STEPPED ||
	       could_have_called(&outer, &caller);
}

struct rule arch_frame_pointer_rule(const struct unwind_input *input, const struct state *state)
{
	uint64_t sp = state->values[REGISTER_SP], fp = state->values[REGISTER_FP], end;
	struct rule rule = {.kind = RULE_STEP};

	if (is_frameless(input, state)) {
		end = caller_sp(input, (struct frame_record){fp, state->values[REGISTER_LR]}, sp);
		rule_restore(&rule, REGISTER_PC, term_at(REGISTER_LR, 0));
	} else if (may_be_frame_pointer(input, state)) {
		end = caller_sp(input, record_of(input, state), fp + sizeof(struct frame_record));
		rule_restore(&rule, REGISTER_FP, term_load(term_at(REGISTER_FP, 0)));
		rule_restore(&rule, REGISTER_PC, term_load(term_at(REGISTER_FP, sizeof(fp))));
	} else {
		return (struct rule){.kind = RULE_NONE};
	}
	rule.cfa = term_at(REGISTER_SP, (int64_t)(end - sp));
	return leads_on(input, &rule, *state) ? rule : (struct rule){.kind = RULE_NONE};
}

bool arch_may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
			   uint64_t caller_sp __attribute__((unused)))
{
	return !is_frameless(input, callee) &&
	       (may_be_linked(input, callee) ||
		has_return_address_below(input, callee, callee->values[REGISTER_FP]));
}

/* Go saves the link register at its new sp, and the frame pointer below that. */
struct rule arch_go_rule(int32_t frame_size, bool is_injected)
{
	struct term saved = term_at(REGISTER_SP, 0);
	struct rule rule = {
		.kind = RULE_STEP, .interrupts = is_injected, .cfa = term_plus(saved, frame_size)};

	rule_restore(&rule, REGISTER_PC, frame_size ? term_load(saved) : term_at(REGISTER_LR, 0));
	if (frame_size)
		rule_restore(&rule, REGISTER_FP, term_load(term_plus(saved, -8)));
	if (is_injected) {
		rule_restore(&rule, REGISTER_LR, term_load(rule.cfa));
		rule.cfa = term_plus(rule.cfa, GO_INJECTED_BYTES);
	}
	return rule;
}
