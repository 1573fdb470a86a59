#include "unwind/unwind.h"

#include <string.h>

#include "base/units.h"
#include "unwind/cfi_rules.h"

/* A frame pointer further than this beyond the copy is taken for some other value. */
#define MAX_FRAME_SIZE KIB(64)

/* One frame's view of the thread. */
struct state {
	uint64_t values[BASE_UNKNOWN]; /* by a term's base. A register that is lost holds 0. */
	bool in_call;		       /* the pc is a return address */
	struct code code;
};

/* How an attempt to find the caller went: STEPPED, or one of the ways to end. */
typedef int outcome;
#define STEPPED (-1)

static uint64_t pc_inside(const struct state *state)
{
	return state->values[REGISTER_PC] - state->in_call;
}

static void locate(const struct unwind_input *input, uint64_t pc, struct code *code)
{
	*code = (struct code){0};
	input->find_code(input->context, pc, code);
}

static outcome read_stack(const struct unwind_input *input, uint64_t address, void *out,
			  size_t size)
{
	uint64_t offset = address - input->stack_start;

	if (offset < input->stack_size && size <= input->stack_size - offset) {
		memcpy(out, input->stack + offset, size);
		return STEPPED;
	}
	return input->stack_cut && address >= input->stack_start ? UNWIND_CUT : UNWIND_BAD_MEMORY;
}

static inline outcome evaluate(const struct unwind_input *input, const struct state *state,
			       const struct term *term, uint64_t *value)
{
	outcome result;

	if (term->base == BASE_UNKNOWN)
		return UNWIND_NO_RULES;
	*value =
		state->values[term->base] + state->values[term->index] * term->scale + term->offset;
	if (!term->loaded)
		return STEPPED;
	result = read_stack(input, *value, value, sizeof(*value));
	*value += term->addend;
	return result;
}

static outcome apply(const struct unwind_input *input, const struct rule *rule,
		     struct state *callee, struct state *caller)
{
	outcome result = evaluate(input, callee, &rule->cfa, &callee->values[BASE_CFA]);

	if (result != STEPPED)
		return result;
	memcpy(caller->values, callee->values, sizeof(caller->values));
	caller->values[REGISTER_SP] = callee->values[BASE_CFA];
	caller->in_call = !rule->interrupts;

	/* A rule ends with its last register, so `saved` can't be indexed as the whole array. */
	for (const struct saved_register *saved = rule->saved, *end = saved + rule->count;
	     saved < end; saved++) {
		result = evaluate(input, callee, &saved->value, &caller->values[saved->number]);
		if (result != STEPPED && saved->number == REGISTER_PC)
			return result;
		if (result != STEPPED)
			caller->values[saved->number] = 0;
	}

	/* Only vfork's frame is empty, and it calls nothing. */
	if (!rule->interrupts &&
	    caller->values[REGISTER_SP] < callee->values[REGISTER_SP] + callee->in_call)
		return UNWIND_BAD_MEMORY;

	locate(input, pc_inside(caller), &caller->code);
	return caller->code.kind == CODE_NONE ? UNWIND_BAD_MEMORY : STEPPED;
}

/* Stacks are full of return addresses from calls long finished, so following a call isn't enough.
 */
static bool could_have_called(const struct state *caller, const struct state *callee)
{
	const struct code *code = &caller->code;
	uint64_t pc = caller->values[REGISTER_PC], target = pc_inside(callee) - code->bias;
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

static outcome try(const struct unwind_input *input, const struct rule *rule, struct state *callee,
		   struct state *caller)
{
	outcome result =
		rule->kind == RULE_STEP ? apply(input, rule, callee, caller) : UNWIND_NO_RULES;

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
		if (read_stack(input, sp - below, &record, sizeof(record)) != STEPPED ||
		    record.frame_pointer != fp)
			continue;
		locate(input, record.return_address - 1, &code);
		if (code.kind != CODE_NONE)
			return rule_with_cfa(term_at(REGISTER_SP, (int64_t)sizeof(record) - below));
	}

	if (fp < sp || fp % 8 || fp - input->stack_start > input->stack_size + MAX_FRAME_SIZE)
		return (struct rule){.kind = RULE_NONE};
	rule = rule_with_cfa(term_at(REGISTER_FP, sizeof(record)));
	rule_restore(&rule, REGISTER_FP, term_load(term_at(REGISTER_FP, 0)));
	return rule;
}

static outcome guess_from_code(const struct unwind_input *input, struct state *callee,
			       struct state *caller)
{
	const struct code *code = &callee->code;
	const struct rule *rule = cfi_inferred_rule(
		code->cfi, callee->values[REGISTER_PC] - code->bias, callee->in_call);

	return try(input, rule, callee, caller);
}

/*
 * A compiled function that keeps no frame pointer often leaves its caller's in place, and following
 * that would skip the caller. Then the true return address lies between sp and the record.
 */
static bool may_skip_a_frame(const struct unwind_input *input, const struct state *callee,
			     uint64_t caller_sp)
{
	struct state skipped = {0};
	uint64_t *word = &skipped.values[REGISTER_PC];

	for (uint64_t at = callee->values[REGISTER_SP]; at + sizeof(*word) < caller_sp;
	     at += sizeof(*word)) {
		if (read_stack(input, at, word, sizeof(*word)) != STEPPED)
			return true;
		locate(input, *word - 1, &skipped.code);
		if (skipped.code.kind != CODE_NONE && could_have_called(&skipped, callee))
			return true;
	}
	return false;
}

static outcome guess_from_frame_pointer(const struct unwind_input *input, struct state *callee,
					struct state *caller)
{
	struct rule rule = frame_pointer_rule(input, callee);
	outcome result = try(input, &rule, callee, caller);

	if (result == STEPPED && callee->code.kind == CODE_FILE &&
	    may_skip_a_frame(input, callee, caller->values[REGISTER_SP]))
		return UNWIND_NO_RULES;
	return result;
}

static outcome step_in_file(const struct unwind_input *input, struct state *callee,
			    struct state *caller, bool *guessed)
{
	const struct rule *rule = cfi_rule(callee->code.cfi, pc_inside(callee) - callee->code.bias);
	bool may_be_root = rule->may_be_root;
	outcome stated = UNWIND_NO_RULES, result;

	if (rule->kind == RULE_ROOT)
		return UNWIND_ROOT;
	if (rule->kind == RULE_STALE)
		return UNWIND_NO_FILE;
	if (rule->kind == RULE_STEP)
		stated = apply(input, rule, callee, caller);
	if (stated == STEPPED || stated == UNWIND_CUT)
		return stated;

	/* Assembly often has rules that take no notice of its pushes, so those get a guess too. */
	*guessed = true;
	result = guess_from_code(input, callee, caller);
	if (may_be_root)
		return result == STEPPED ? STEPPED : UNWIND_ROOT;
	if (result == UNWIND_NO_RULES && stated == UNWIND_NO_RULES)
		result = guess_from_frame_pointer(input, callee, caller);
	return result == UNWIND_NO_RULES ? stated : result;
}

static outcome step(const struct unwind_input *input, struct state *callee, struct state *caller,
		    bool *guessed)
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
		return guess_from_frame_pointer(input, callee, caller);
	case CODE_UNREADABLE:
		return UNWIND_NO_FILE;
	default:
		return UNWIND_BAD_MEMORY;
	}
}

enum unwind_end unwind(const struct unwind_input *input, struct native_frame *frames,
		       size_t capacity, size_t *count)
{
	struct state states[2] = {0};
	outcome result = STEPPED;
	size_t before_guess = 0, n;

	memcpy(states[0].values, input->registers, sizeof(input->registers));
	locate(input, pc_inside(&states[0]), &states[0].code);

	for (n = 0; result == STEPPED && n < capacity; n++) {
		struct state *callee = &states[n % 2], *caller = &states[!(n % 2)];
		bool guessed = false;

		frames[n] = (struct native_frame){
			.pc = pc_inside(callee),
			.sp = callee->values[REGISTER_SP],
			.code = callee->code,
		};
		result = step(input, callee, caller, &guessed);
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
