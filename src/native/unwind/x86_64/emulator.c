#include "native/unwind/emulator.h"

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
		emulator_store(emulator, address_of(emulator, operand), value, false);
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
	emulator_store(emulator, *sp, value, true);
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
		emulator_call(emulator);
		break;
	default:
		for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
			if (to[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				set(emulator, &to[i], TERM_UNKNOWN);
	}
}

/* The last byte of popping rbx, rbp or r12 to r15 is a pop by itself, of rbx or a later one. */
bool follows_pop(const struct elf_file *file, uint64_t address)
{
	struct instruction pop;
	uint8_t byte;

	return elf_file_read(file, address - 1, &byte, 1) == 0 &&
	       instruction_decode(cursor_of(&byte, 1), 0, &pop) &&
	       pop.decoded.mnemonic == ZYDIS_MNEMONIC_POP &&
	       instruction_register(&pop, 0) >= ZYDIS_REGISTER_RBX;
}

/* A subtraction from sp, or a push of a register that must be saved or of rax, which pads. */
bool may_start_frame(struct cursor code)
{
	struct instruction first;
	ZydisRegister name;

	/* A stray byte in front can pass for a prefix, and would spend the budget twice. */
	if (!instruction_decode(code, 0, &first) || first.decoded.raw.prefix_count > 1)
		return false;
	if (first.decoded.mnemonic == ZYDIS_MNEMONIC_SUB)
		return instruction_register(&first, 0) == ZYDIS_REGISTER_RSP;
	if (first.decoded.mnemonic != ZYDIS_MNEMONIC_PUSH)
		return false;
	name = instruction_register(&first, 0);
	return first.decoded.length == 1 + (name >= ZYDIS_REGISTER_R8) &&
	       (name == ZYDIS_REGISTER_RAX || CALLEE_SAVED >> register_number(name) & 1);
}
