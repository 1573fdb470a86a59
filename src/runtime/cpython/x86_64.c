#include "base/addresses.h"
#include "base/units.h"
#include "elf/x86_64_text.h"
#include "runtime/cpython/machine_code.h"

#define MAX_GETTER_SIZE 256
#define MAX_FUNCTION_SIZE MIB(1)
#define MIN_COLD_BRANCHES 16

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

/* Conditional jumps leave a function for its cold part and almost never for anything else. */
uint64_t cpython_cold_part(const struct elf_file *file, const struct elf_lookup *function)
{
	autoarray address_list targets = {};
	struct text text = {.file = file};

	if (function->size > MAX_FUNCTION_SIZE)
		return 0;
	each_instruction(jump, &text, function)
		if (jump.flow == FLOW_BRANCH && jump.target - function->address >= function->size)
			array_push(&targets, jump.target);
	array_sort(&targets, address_compare);
	return targets.count < MIN_COLD_BRANCHES ? 0 : targets.items[targets.count / 2];
}
