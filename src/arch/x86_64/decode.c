#include "arch/x86_64/decode.h"

#include <string.h>

#include "base/text.h"

static ZydisDecoder decoder;
static ZydisFormatter formatter;

__attribute__((constructor)) static void start_zydis(void)
{
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
}

static enum flow flow_of(const struct instruction *instruction)
{
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_JMP:
		return instruction->global ? FLOW_TAIL_CALL : FLOW_JUMP;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	default:
		return instruction->target ? FLOW_BRANCH : FLOW_ON;
	}
}

bool instruction_decode(struct cursor code, uint64_t address, struct instruction *instruction)
{
	ZydisDecodedInstruction *decoded = &instruction->decoded;

	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &instruction->context, code.next,
						      code.left, decoded)))
		return false;

	instruction->address = address;
	instruction->next = address + decoded->length;
	instruction->target = instruction->global = 0;
	if (decoded->raw.imm[0].is_relative)
		instruction->target = instruction->next + decoded->raw.imm[0].value.u;
	else if (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
		instruction->global = instruction->next + decoded->raw.disp.value;
	instruction->flow = flow_of(instruction);
	return true;
}

void instruction_operands(const struct instruction *instruction,
			  ZydisDecodedOperand operands[static ZYDIS_MAX_OPERAND_COUNT])
{
	ZydisDecoderDecodeOperands(&decoder, &instruction->context, &instruction->decoded, operands,
				   instruction->decoded.operand_count);
}

ZydisRegister instruction_register(const struct instruction *instruction, unsigned operand)
{
	ZydisDecodedOperand all[ZYDIS_MAX_OPERAND_COUNT] = {};

	instruction_operands(instruction, all);
	return all[operand].type == ZYDIS_OPERAND_TYPE_REGISTER ? all[operand].reg.value
								: ZYDIS_REGISTER_NONE;
}

bool instruction_is(const struct instruction *instruction, const char *assembly)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char text[32];

	if (!text_after(assembly, ZydisMnemonicGetString(decoded->mnemonic)))
		return false;
	instruction_operands(instruction, operands);
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
		       &formatter, decoded, operands, decoded->operand_count_visible, text,
		       sizeof(text), ZYDIS_RUNTIME_ADDRESS_NONE, NULL)) &&
	       strcmp(text, assembly) == 0;
}

unsigned register_number(ZydisRegister name)
{
	static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
	unsigned index = name - ZYDIS_REGISTER_RAX;

	return index < sizeof(numbers) ? numbers[index] : NO_REGISTER;
}
