/* Capstone 4, which Debian 12 has, lacks the instructions that sign, and brood needs only a few. */
#include "arch/aarch64/decode.h"

#include "base/alloc.h"

static const struct {
	const char *bits;
	enum flow flow;
	uint8_t lowest, width; /* of the distance to the target, in instructions */
} branches[] = {
	{"0 00101", FLOW_JUMP, 0, 26},				   /* b */
	{"1 00101", FLOW_CALL, 0, 26},				   /* bl */
	{"01010100", FLOW_BRANCH, 5, 19},			   /* b.cond */
	{". 011010", FLOW_BRANCH, 5, 19},			   /* cbz, cbnz */
	{". 011011", FLOW_BRANCH, 5, 14},			   /* tbz, tbnz */
	{"1101011 .000 11111 ...... 1000.", FLOW_TAIL_CALL, 0, 0}, /* br x16, br x17 */
	{"1101011 .000", FLOW_JUMP, 0, 0},			   /* br */
	{"1101011 .001", FLOW_CALL, 0, 0},			   /* blr */
	{"1101011 0010", FLOW_RETURN, 0, 0},			   /* ret, retaa */
	{"11010100 001", FLOW_TRAP, 0, 0},			   /* brk */
	{"0000000000000000", FLOW_TRAP, 0, 0},			   /* udf */
};

bool instruction_is(const struct instruction *instruction, const char *bits)
{
	for (uint32_t word = instruction->word; *bits; word <<= *bits++ != ' ')
		if (*bits == (word >> 31 ? '0' : '1'))
			return false;
	return true;
}

uint32_t instruction_field(const struct instruction *instruction, unsigned lowest, unsigned width)
{
	return instruction->word >> lowest & ((1U << width) - 1);
}

int64_t instruction_signed(const struct instruction *instruction, unsigned lowest, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);

	return (instruction_field(instruction, lowest, width) ^ sign) - sign;
}

bool instruction_makes_address(const struct instruction *instruction, uint64_t *address)
{
	uint64_t unit = instruction_field(instruction, 31, 1) ? BASE_PAGE_SIZE : 1;
	uint64_t distance =
		instruction_signed(instruction, 5, 19) * 4 + instruction_field(instruction, 29, 2);

	*address = (instruction->address / unit + distance) * unit;
	return instruction_is(instruction, ". .. 10000");
}

bool instruction_decode(struct cursor code, uint64_t address, struct instruction *instruction)
{
	*instruction = (struct instruction){.address = address, .next = address + sizeof(uint32_t)};
	if (address % INSTRUCTION_ALIGNMENT ||
	    !cursor_read(&code, &instruction->word, sizeof(instruction->word)))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(branches) && instruction->flow == FLOW_ON; i++) {
		if (!instruction_is(instruction, branches[i].bits))
			continue;
		instruction->flow = branches[i].flow;
		if (branches[i].width)
			instruction->target =
				address + sizeof(uint32_t) * instruction_signed(instruction,
										branches[i].lowest,
										branches[i].width);
	}
	return true;
}
