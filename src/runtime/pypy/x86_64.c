#include <string.h>

#include "base/addresses.h"
#include "base/units.h"
#include "elf/instructions.h"
#include "runtime/pypy/machine_code.h"

#define MAX_SWAPPER_SIZE 256

/* PyPy searches its code map once to add, twice to remove, and once to look up. */
#define MIN_SEARCHES 3

/* A search starts with the head's address and the top level, and soon reads a level's link. */
#define TOP_LEVEL 7
#define SET_UP_BYTES ((ptrdiff_t)32) /* how far apart those two can be */
#define STEPS_TO_LINK 16
#define MOVE_SIZE 5
#define LEA_SIZE 7

#define MIN_COMPARE_SIZE 3
#define MAX_COMPARE_SIZE 9
#define STEPS_TO_FIELD 4

/* Whether it moves a word from memory to a register. */
static bool is_load(const struct instruction *instruction, ZydisDecodedOperandMem *ret)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT], *from = &operands[1];

	if (instruction->decoded.mnemonic != ZYDIS_MNEMONIC_MOV)
		return false;
	instruction_operands(instruction, operands);
	if (from->type != ZYDIS_OPERAND_TYPE_MEMORY || from->size != 64)
		return false;
	*ret = from->mem;
	return true;
}

/* Decodes the first instruction, and passes it. */
static bool take_instruction(struct cursor *code, struct instruction *instruction)
{
	return instruction_decode(*code, 0, instruction) &&
	       cursor_take(code, instruction->decoded.length);
}

struct field_swap pypy_field_swap(const struct elf_file *file, const struct elf_lookup *function)
{
	struct text text = {.file = file};
	ZydisDecodedOperandMem from;
	uint16_t field = 0;

	if (function->size > MAX_SWAPPER_SIZE)
		return (struct field_swap){};
	each_instruction(next, &text, function) {
		if (next.decoded.mnemonic == ZYDIS_MNEMONIC_CMPXCHG && next.global)
			return (struct field_swap){next.global, field};

		/* rax is the thread's struct, as __tls_get_addr() returned it. */
		if (is_load(&next, &from) && from.base == ZYDIS_REGISTER_RAX)
			field = (uint16_t)from.disp.value;
	}
	return (struct field_swap){};
}

/* If `code` starts by comparing a struct's first int with a constant, the field that it reads. */
static uint16_t field_after_compare(struct cursor code, size_t compare_size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT], *mark = &operands[0];
	ZydisDecodedOperandMem from;
	struct instruction next;

	if (!take_instruction(&code, &next) || next.decoded.mnemonic != ZYDIS_MNEMONIC_CMP ||
	    next.decoded.length != compare_size || next.decoded.raw.imm[0].size != 8)
		return 0;
	instruction_operands(&next, operands);
	if (mark->type != ZYDIS_OPERAND_TYPE_MEMORY || mark->size != 32 || mark->mem.disp.value)
		return 0;
	for (int i = 0; i < STEPS_TO_FIELD && take_instruction(&code, &next); i++)
		if (is_load(&next, &from) && from.base == mark->mem.base && !from.index)
			return (uint16_t)from.disp.value;
	return 0;
}

uint16_t pypy_guarded_field(const struct elf_file *file, uint64_t start, uint64_t size,
			    uint8_t mark)
{
	autofree uint8_t *code = xmalloc(size);
	uint16_t found = 0;

	if (elf_file_read(file, start, code, size) < 0)
		return 0;
	for (uint64_t end = MAX_COMPARE_SIZE; end < size; end++) {
		for (size_t length = MIN_COMPARE_SIZE;
		     code[end - 1] == mark && length <= MAX_COMPARE_SIZE; length++) {
			uint16_t field = field_after_compare(
				cursor_of(code + end - length, size - end + length), length);

			if (field && found && field != found)
				return 0;
			found = field ?: found;
		}
	}
	return found;
}

/* The first `mov $constant, %reg`. Decoding a megabyte would take 30 ms, so the constant leads. */
static const uint8_t *find_move(const uint8_t *from, const uint8_t *to, uint32_t constant)
{
	struct instruction move;

	for (from++; from < to && (from = memmem(from, to - from, &constant, sizeof(constant)));
	     from++)
		if (instruction_decode(cursor_of(from - 1, MOVE_SIZE), 0, &move) &&
		    move.decoded.mnemonic == ZYDIS_MNEMONIC_MOV && move.decoded.length == MOVE_SIZE)
			return from - 1;
	return NULL;
}

static bool soon_indexes_words(struct cursor code)
{
	ZydisDecodedOperandMem from;
	struct instruction next;

	for (int i = 0; i < STEPS_TO_LINK && take_instruction(&code, &next); i++) {
		if (next.flow == FLOW_CALL || next.flow == FLOW_RETURN)
			break;
		if (is_load(&next, &from) && from.index && from.scale == WORD)
			return true;
	}
	return false;
}

/* Where instructions start isn't known around there, so each byte is tried. */
static void add_heads(address_list *heads, const uint8_t *move, uint64_t address, uint64_t lowest)
{
	struct instruction lea;

	for (ptrdiff_t i = -SET_UP_BYTES; i < SET_UP_BYTES; i++)
		if (instruction_decode(cursor_of(move + i, SET_UP_BYTES - i), address + i, &lea) &&
		    lea.decoded.mnemonic == ZYDIS_MNEMONIC_LEA && lea.global >= lowest &&
		    lea.decoded.length == LEA_SIZE)
			array_push(heads, lea.global);
}

uint64_t pypy_skip_list(const struct elf_file *file, uint64_t start, uint64_t size, uint64_t lowest)
{
	autoarray address_list heads = {};
	autofree uint8_t *code = xmalloc(size);
	uint64_t found = 0;

	if (size < 2 * SET_UP_BYTES || elf_file_read(file, start, code, size) < 0)
		return 0;
	for (const uint8_t *move = code + SET_UP_BYTES;
	     (move = find_move(move + 1, code + size - SET_UP_BYTES, TOP_LEVEL));)
		if (soon_indexes_words(cursor_of(move, code + size - move)))
			add_heads(&heads, move, start + (move - code), lowest);

	array_sort(&heads, address_compare);
	for (size_t i = 0; i + MIN_SEARCHES <= heads.count; i++) {
		if (heads.items[i] != heads.items[i + MIN_SEARCHES - 1])
			continue;
		if (found && found != heads.items[i])
			return 0;
		found = heads.items[i];
	}
	return found;
}
