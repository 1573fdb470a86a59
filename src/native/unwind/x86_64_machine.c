#include "native/unwind/x86_64_machine.h"

#include "native/unwind/contents.h"

#define NO_REGISTER REGISTER_PC

static enum flow flow_of(const struct instruction *instruction)
{
	const ZydisDecodedOperand *operand = &instruction->operands[0];

	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_JMP:
		return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
				       operand->mem.base == ZYDIS_REGISTER_RIP
			       ? FLOW_TAIL_CALL
			       : FLOW_JUMP;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	default:
		return instruction->target ? FLOW_BRANCH : FLOW_ON;
	}
}

bool instruction_read(struct text *text, uint64_t address, struct instruction *instruction)
{
	const ZydisDecodedOperand *first = &instruction->operands[0];
	uint64_t skip = address - text->address;
	ZydisDecoder decoder;

	if (skip > text->size || text->size - skip < ZYDIS_MAX_INSTRUCTION_LENGTH) {
		text->address = address;
		text->size = read_some(text->file, address, text->bytes, sizeof(text->bytes));
		skip = 0;
	}
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, text->bytes + skip, text->size - skip,
					       &instruction->decoded, instruction->operands)))
		return false;

	instruction->address = address;
	instruction->next = address + instruction->decoded.length;
	instruction->target = 0;
	if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative)
		instruction->target = instruction->next + first->imm.value.u;
	instruction->flow = flow_of(instruction);
	return true;
}

/* The DWARF number of a whole general-purpose register. */
static unsigned number_of(ZydisRegister name)
{
	static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
		       ? numbers[name - ZYDIS_REGISTER_RAX]
		       : NO_REGISTER;
}

void machine_start(struct machine *machine)
{
	for (unsigned i = 0; i < ARRAY_SIZE(machine->registers); i++)
		machine->registers[i] = term_at(i, 0);
	machine->store_count = 0;
}

static size_t find_store(const struct machine *machine, struct term address)
{
	size_t i = 0;

	while (i < machine->store_count && !term_equal(machine->stores[i].address, address))
		i++;
	return i;
}

struct term machine_load(const struct machine *machine, struct term address)
{
	size_t i = find_store(machine, address);

	return i < machine->store_count ? machine->stores[i].value : term_load(address);
}

/* Only what a function must give back is worth a place: its caller's registers, and its own sp. */
static void store(struct machine *machine, struct term address, struct term value, bool always)
{
	bool matters = !value.loaded && (CALLEE_SAVED | 1U << REGISTER_SP) >> value.base & 1;
	size_t i = find_store(machine, address);

	if (i == machine->store_count) {
		if (!term_is_known(address) || !(always || matters) ||
		    i == ARRAY_SIZE(machine->stores))
			return;
		machine->store_count++;
	}
	machine->stores[i] = (struct store){address, value};
}

static struct term register_value(const struct machine *machine, ZydisRegister name)
{
	unsigned number = number_of(name);

	return number == NO_REGISTER ? TERM_UNKNOWN : machine->registers[number];
}

static struct term address_of(const struct machine *machine, const ZydisDecodedOperand *operand)
{
	if (operand->mem.index != ZYDIS_REGISTER_NONE || operand->mem.segment == ZYDIS_REGISTER_FS)
		return TERM_UNKNOWN;
	return term_plus(register_value(machine, operand->mem.base), operand->mem.disp.value);
}

static struct term get(const struct machine *machine, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return term_at(BASE_ZERO, operand->imm.value.s);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_value(machine, operand->reg.value);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64)
		return machine_load(machine, address_of(machine, operand));
	return TERM_UNKNOWN;
}

static void set(struct machine *machine, const ZydisDecodedOperand *operand, struct term value)
{
	if (operand->size != 64)
		value = TERM_UNKNOWN;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		store(machine, address_of(machine, operand), value, false);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		unsigned number = number_of(ZydisRegisterGetLargestEnclosing(
			ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));

		if (number != NO_REGISTER)
			machine->registers[number] = value;
	}
}

static void push(struct machine *machine, struct term value)
{
	struct term *sp = &machine->registers[REGISTER_SP];

	*sp = term_plus(*sp, -8);
	store(machine, *sp, value, true);
}

static struct term pop(struct machine *machine)
{
	struct term *sp = &machine->registers[REGISTER_SP];
	struct term value = machine_load(machine, *sp);

	*sp = term_plus(*sp, 8);
	return value;
}

void machine_run(struct machine *machine, const struct instruction *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0], *from = to + 1;
	struct term *registers = machine->registers, amount;

	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		push(machine, get(machine, to));
		break;
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(machine, TERM_UNKNOWN);
		break;
	case ZYDIS_MNEMONIC_POP:
		set(machine, to, pop(machine));
		break;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(machine);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		registers[REGISTER_SP] = registers[REGISTER_FP];
		registers[REGISTER_FP] = pop(machine);
		break;
	case ZYDIS_MNEMONIC_MOV:
		set(machine, to, get(machine, from));
		break;
	case ZYDIS_MNEMONIC_LEA:
		set(machine, to, address_of(machine, from));
		break;
	case ZYDIS_MNEMONIC_ADD:
		set(machine, to, term_sum(get(machine, to), get(machine, from)));
		break;
	case ZYDIS_MNEMONIC_SUB:
		amount = get(machine, from);
		set(machine, to,
		    term_is_constant(amount) ? term_plus(get(machine, to), -(int64_t)amount.offset)
					     : TERM_UNKNOWN);
		break;
	case ZYDIS_MNEMONIC_CALL:
		for (unsigned i = 0; i < ARRAY_SIZE(machine->registers); i++)
			if (i != REGISTER_SP && !(CALLEE_SAVED >> i & 1))
				registers[i] = TERM_UNKNOWN;
		break;
	default:
		for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
			if (to[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				set(machine, &to[i], TERM_UNKNOWN);
	}
}
