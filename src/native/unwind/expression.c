#include "native/unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 8

static struct term constant(uint64_t value)
{
	return term_at(BASE_ZERO, (int64_t)value);
}

static struct term register_plus(uint64_t number, uint64_t offset)
{
	return number < REGISTER_COUNT ? term_at(number, (int64_t)offset) : TERM_UNKNOWN;
}

/* The operations that only push. */
static bool operand(const Dwarf_Op *op, struct term *value)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = constant(op->atom - DW_OP_lit0);
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = constant(op->number);
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		*value = register_plus(op->atom - DW_OP_breg0, op->number);
		return true;
	case DW_OP_bregx:
		*value = register_plus(op->number, op->number2);
		return true;
	case DW_OP_call_frame_cfa:
		*value = term_at(BASE_CFA, 0);
		return true;
	default:
		return false;
	}
}

static struct term combine(unsigned atom, struct term a, struct term b, uint64_t address)
{
	int64_t right = b.offset;

	if (atom == DW_OP_plus)
		return term_sum(a, b);
	if (!term_is_constant(b))
		return TERM_UNKNOWN;
	if (atom == DW_OP_minus)
		return term_plus(a, -right);
	if (atom == DW_OP_mul)
		return term_times(a, right);

	/* A PLT's rule depends on the low bits of the pc, which loading doesn't change. */
	if (atom == DW_OP_and && term_equal(a, term_at(REGISTER_PC, 0)) &&
	    (uint64_t)right < BASE_PAGE_SIZE)
		return constant(address & right);
	if (atom == DW_OP_ge && term_is_constant(a))
		return constant(a.offset >= right);
	if (atom == DW_OP_shl && term_is_constant(a) && right >= 0 && right < 32)
		return constant((uint64_t)a.offset << right);
	return TERM_UNKNOWN;
}

struct term expression_value(const Dwarf_Op *ops, size_t count, uint64_t address)
{
	struct term stack[MAX_DEPTH + 1] = {TERM_UNKNOWN}, *top = stack, value;

	for (size_t i = 0; i < count; i++) {
		if (operand(&ops[i], &value)) {
			if (top == stack + MAX_DEPTH)
				return TERM_UNKNOWN;
			*++top = value;
		} else if (ops[i].atom == DW_OP_deref) {
			*top = term_load(*top);
		} else if (ops[i].atom == DW_OP_plus_uconst) {
			*top = term_plus(*top, (int64_t)ops[i].number);
		} else {
			if (top < stack + 2)
				return TERM_UNKNOWN;
			top--;
			*top = combine(ops[i].atom, top[0], top[1], address);
			if (!term_is_known(*top))
				return TERM_UNKNOWN;
		}
	}
	return *top;
}

struct term expression_contents(const Dwarf_Op *ops, size_t count, uint64_t address)
{
	if (count == 1 && ops[0].atom == DW_OP_regx)
		return register_plus(ops[0].number, 0);
	if (count && ops[count - 1].atom == DW_OP_stack_value)
		return expression_value(ops, count - 1, address);
	return term_load(expression_value(ops, count, address));
}
