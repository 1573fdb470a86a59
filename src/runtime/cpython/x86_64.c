#include "elf/instructions.h"
#include "runtime/cpython/machine_code.h"

uint64_t cpython_loaded_global(const struct elf_file *file, const struct elf_lookup *function)
{
	struct text text = {.file = file};

	if (function->size > MAX_GETTER_SIZE)
		return 0;
	each_instruction(load, &text, function)
		if (load.global && load.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
		    load.decoded.operand_width == 64 && instruction_register(&load, 0))
			return load.global;
	return 0;
}

static uint64_t immediate(const struct instruction *instruction)
{
	return instruction->decoded.raw.imm[0].value.u;
}

uint64_t cpython_started_function(const struct elf_file *file)
{
	struct elf_lookup start = {.address = elf_file_info(file)->entry, .size = MAX_GETTER_SIZE};
	struct text text = {.file = file};

	each_instruction(each, &text, &start) {
		if (each.flow != FLOW_ON)
			break;
		if (instruction_register(&each, 0) == ZYDIS_REGISTER_RDI ||
		    instruction_register(&each, 0) == ZYDIS_REGISTER_EDI)
			return each.decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? each.global
									   : immediate(&each);
	}
	return 0;
}

uint64_t cpython_first_referred(const struct elf_file *file, struct span code, struct span targets)
{
	struct elf_lookup functions = {.address = code.start, .size = code.end - code.start};
	struct text text = {.file = file};

	each_instruction(each, &text, &functions)
		if (span_contains(targets, each.target ?: each.global))
			targets.end = each.target ?: each.global;
	return targets.end;
}
