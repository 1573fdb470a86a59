#include "runtime/cpython/machine_code.h"

#include "base/units.h"
#include "elf/instructions.h"

#define MAX_FUNCTION_SIZE MIB(1)
#define MIN_COLD_BRANCHES 16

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

uint64_t cpython_next_target(const struct elf_file *file, uint64_t *address)
{
	struct elf_lookup code = {.address = *address, .size = MAX_GETTER_SIZE};
	struct text text = {.file = file};

	each_instruction(each, &text, &code) {
		*address = each.next;
		if (each.flow != FLOW_ON)
			return each.target ?: each.address;
	}
	return 0;
}
