#include "native/unwind/x86_64/emulator.h"

#include "base/alloc.h"

void emulator_start(struct emulator *emulator)
{
	for (unsigned i = 0; i < ARRAY_SIZE(emulator->registers); i++)
		emulator->registers[i] = term_at(i, 0);
	emulator->store_count = 0;
}

static size_t find_store(const struct emulator *emulator, struct term address)
{
	size_t i = 0;

	while (i < emulator->store_count && !term_equal(emulator->stores[i].address, address))
		i++;
	return i;
}

struct term emulator_load(const struct emulator *emulator, struct term address)
{
	size_t i = find_store(emulator, address);

	return i < emulator->store_count ? emulator->stores[i].value : term_load(address);
}

/* Only what a function must give back is worth a place: its caller's registers, and its own sp. */
static void store(struct emulator *emulator, struct term address, struct term value, bool always)
{
	bool matters = !value.loaded && (CALLEE_SAVED | 1U << REGISTER_SP) >> value.base & 1;
	size_t i = find_store(emulator, address);

	if (i == emulator->store_count) {
		if (!term_is_known(address) || !(always || matters) ||
		    i == ARRAY_SIZE(emulator->stores))
			return;
		emulator->store_count++;
	}
	emulator->stores[i] = (struct store){address, value};
}

static struct term register_value(const struct emulator *emulator, ZydisRegister name)
{
	unsigned number = register_number(name);

	return number == NO_REGISTER ? TERM_UNKNOWN : emulator->registers[number];
}

static struct term address_of(const struct emulator *emulator, const ZydisDecodedOperand *operand)
{
	if (operand->mem.index != ZYDIS_REGISTER_NONE || operand->mem.segment == ZYDIS_REGISTER_FS)
		return TERM_UNKNOWN;
	return term_plus(register_value(emulator, operand->mem.base), operand->mem.disp.value);
}

static struct term get(const struct emulator *emulator, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return term_at(BASE_ZERO, operand->imm.value.s);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_value(emulator, operand->reg.value);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64)
		return emulator_load(emulator, address_of(emulator, operand));
	return TERM_UNKNOWN;
}

static void set(struct emulator *emulator, const ZydisDecodedOperand *operand, struct term value)
{
	if (operand->size != 64)
		value = TERM_UNKNOWN;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		store(emulator, address_of(emulator, operand), value, false);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		unsigned number = register_number(ZydisRegisterGetLargestEnclosing(
			ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));

		if (number != NO_REGISTER)
			emulator->registers[number] = value;
	}
}

static void push(struct emulator *emulator, struct term value)
{
	struct term *sp = &emulator->registers[REGISTER_SP];

	*sp = term_plus(*sp, -8);
	store(emulator, *sp, value, true);
}

static struct term pop(struct emulator *emulator)
{
	struct term *sp = &emulator->registers[REGISTER_SP];
	struct term value = emulator_load(emulator, *sp);

	*sp = term_plus(*sp, 8);
	return value;
}

void emulator_run(struct emulator *emulator, const struct instruction *instruction)
{
	ZydisDecodedOperand to[ZYDIS_MAX_OPERAND_COUNT], *from = to + 1;
	struct term *registers = emulator->registers, amount;

	instruction_operands(instruction, to);
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		push(emulator, get(emulator, to));
		break;
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(emulator, TERM_UNKNOWN);
		break;
	case ZYDIS_MNEMONIC_POP:
		set(emulator, to, pop(emulator));
		break;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(emulator);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		registers[REGISTER_SP] = registers[REGISTER_FP];
		registers[REGISTER_FP] = pop(emulator);
		break;
	case ZYDIS_MNEMONIC_MOV:
		set(emulator, to, get(emulator, from));
		break;
	case ZYDIS_MNEMONIC_LEA:
		set(emulator, to, address_of(emulator, from));
		break;
	case ZYDIS_MNEMONIC_ADD:
		set(emulator, to, term_sum(get(emulator, to), get(emulator, from)));
		break;
	case ZYDIS_MNEMONIC_SUB:
		amount = get(emulator, from);
		set(emulator, to,
		    term_is_constant(amount) ? term_plus(get(emulator, to), -(int64_t)amount.offset)
					     : TERM_UNKNOWN);
		break;
	case ZYDIS_MNEMONIC_CALL:
		for (unsigned i = 0; i < ARRAY_SIZE(emulator->registers); i++)
			if (i != REGISTER_SP && !(CALLEE_SAVED >> i & 1))
				registers[i] = TERM_UNKNOWN;
		break;
	default:
		for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
			if (to[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				set(emulator, &to[i], TERM_UNKNOWN);
	}
}
