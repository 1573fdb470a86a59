/* An address takes two instructions to make, or three, so these run the code to see it. */
#include "elf/instructions.h"
#include "native/unwind/emulator.h"
#include "runtime/cpython/machine_code.h"

#define MAX_START_SIZE 64

#define ADD_IMMEDIATE "1 0 0 100010"
#define LOAD "11 111 0 0. 01"

/* Runs the instruction, and gives what its first operand holds then. */
static struct term result_of(struct emulator *emulator, const struct instruction *instruction)
{
	emulator_run(emulator, instruction);
	return emulator->registers[instruction_field(instruction, 0, 5)];
}

static bool is_global(struct term term)
{
	return term.loaded && term.base == BASE_ZERO;
}

uint64_t cpython_loaded_global(const struct elf_file *file, const struct elf_lookup *function)
{
	struct text text = {.file = file};
	struct emulator emulator;

	if (function->size > MAX_GETTER_SIZE)
		return 0;
	emulator_start(&emulator);
	each_instruction(each, &text, function) {
		struct term result = result_of(&emulator, &each);

		if (instruction_is(&each, LOAD) && is_global(result))
			return result.offset;
	}
	return 0;
}

/* It is taken from the GOT, or else the entry point ends with a stub that jumps to it. */
uint64_t cpython_started_function(const struct elf_file *file)
{
	struct elf_lookup start = {.address = elf_file_info(file)->entry, .size = MAX_GETTER_SIZE};
	struct text text = {.file = file};
	struct emulator emulator;
	struct term first;
	uint64_t main = 0;

	emulator_start(&emulator);
	each_instruction(each, &text, &start) {
		if (each.flow != FLOW_ON)
			break;
		emulator_run(&emulator, &each);
	}
	first = emulator.registers[0];
	if (is_global(first))
		return elf_file_read(file, first.offset, &main, sizeof(main)) == 0 ? main : 0;
	main = term_is_constant(first) ? first.offset : 0;
	return main - start.address < MAX_START_SIZE ? cpython_next_target(file, &main) : main;
}

uint64_t cpython_first_referred(const struct elf_file *file, struct span code, struct span targets)
{
	struct elf_lookup functions = {.address = code.start, .size = code.end - code.start};
	struct text text = {.file = file};
	struct emulator emulator;

	emulator_start(&emulator);
	each_instruction(each, &text, &functions) {
		struct term result = result_of(&emulator, &each);
		bool is_address = instruction_is(&each, ADD_IMMEDIATE) && term_is_constant(result);
		uint64_t referred = is_address ? (uint64_t)result.offset : each.target;

		if (span_contains(targets, referred))
			targets.end = referred;
	}
	return targets.end;
}
