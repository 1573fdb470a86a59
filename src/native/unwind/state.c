#include "native/unwind/state.h"

#include <string.h>

void code_at(const struct unwind_input *input, uint64_t pc, struct code *code)
{
	*code = (struct code){0};
	input->find_code(input->context, pc, code);
}

/* Inlined, it copies a word with one load. */
static inline outcome copy_out(const struct unwind_input *input, uint64_t address, void *out,
			       size_t size)
{
	uint64_t offset = address - input->stack_start;

	if (offset < input->stack_size && size <= input->stack_size - offset) {
		if (offset >= input->hole_start + input->hole_size)
			offset -= input->hole_size;
		else if (input->hole_size && offset + size > input->hole_start)
			return UNWIND_CUT;
		memcpy(out, input->stack + offset, size);
		return STEPPED;
	}
	return input->stack_cut && address >= input->stack_start ? UNWIND_CUT : UNWIND_BAD_MEMORY;
}

outcome stack_read(const struct unwind_input *input, uint64_t address, void *out, size_t size)
{
	return copy_out(input, address, out, size);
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
	result = copy_out(input, *value, value, sizeof(*value));
	*value += term->addend;
	return result;
}

#define PUSHED_BYTES 128 /* below the CFA, where most functions save their registers */

/* In the copy: just past those bytes, or NULL unless it has all of them in one piece. */
static const uint8_t *pushed_end(const struct unwind_input *input, uint64_t cfa)
{
	uint64_t offset = cfa - input->stack_start;

	return offset >= PUSHED_BYTES && offset <= input->stack_size && !input->hole_size
		       ? input->stack + offset
		       : NULL;
}

static bool is_pushed(const struct term *term)
{
	return term->base == BASE_CFA && !term->scale && term->loaded && !term->addend &&
	       term->offset >= -PUSHED_BYTES && term->offset <= -(int)sizeof(uint64_t);
}

/* A link register starts as 0, and the first function to make a call saves that atop the stack. */
static bool is_first_function(const struct unwind_input *input, const struct state *callee)
{
	return (!callee->in_call && !callee->values[RETURN_ADDRESS_COLUMN]) ||
	       (!input->stack_cut &&
		callee->values[BASE_CFA] == input->stack_start + input->stack_size);
}

outcome state_step(const struct unwind_input *input, const struct rule *rule, struct state *callee,
		   struct state *caller)
{
	outcome result = evaluate(input, callee, &rule->cfa, &callee->values[BASE_CFA]);
	const uint8_t *pushed;

	if (result != STEPPED)
		return result;
	pushed = pushed_end(input, callee->values[BASE_CFA]);
	memcpy(caller->values, callee->values, REGISTER_COUNT * sizeof(uint64_t));
	caller->values[REGISTER_SP] = caller->values[BASE_CFA] = callee->values[BASE_CFA];
	caller->values[BASE_ZERO] = 0;
	caller->in_call = !rule->interrupts;

	/* A rule ends with its last register, so `saved` can't be indexed as the whole array. */
	for (const struct saved_register *saved = rule->saved, *end = saved + rule->count;
	     saved < end; saved++) {
		if (pushed && is_pushed(&saved->value)) {
			memcpy(&caller->values[saved->number], pushed + saved->value.offset,
			       sizeof(uint64_t));
			continue;
		}
		result = evaluate(input, callee, &saved->value, &caller->values[saved->number]);
		if (result != STEPPED && saved->number == REGISTER_PC)
			return result;
		if (result != STEPPED)
			caller->values[saved->number] = 0;
	}

	if (HAS_LINK_REGISTER) {
		caller->values[REGISTER_PC] = strip_signature(caller->values[REGISTER_PC]);
		if (!caller->values[REGISTER_PC] && is_first_function(input, callee))
			return UNWIND_ROOT;
		if (caller->in_call)
			caller->values[RETURN_ADDRESS_COLUMN] = 0;
	}

	/* A frame can be empty, as vfork's is, but not that of a function that calls. */
	if (!rule->interrupts &&
	    caller->values[REGISTER_SP] < callee->values[REGISTER_SP] + callee->in_call)
		return UNWIND_BAD_MEMORY;

	code_at(input, state_pc(caller), &caller->code);
	return caller->code.kind == CODE_NONE ? UNWIND_BAD_MEMORY : STEPPED;
}
