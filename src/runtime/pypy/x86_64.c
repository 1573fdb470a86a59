#include <string.h>

#include "base/addresses.h"
#include "elf/x86_64_text.h"
#include "runtime/pypy/machine_code.h"

#define MAX_SWAPPER_SIZE 256

/* PyPy searches its code map once to add, twice to remove, and once to look up. */
#define MIN_SEARCHES 3

/* A search starts with the head's address, the top level, and the index of that level's link. */
#define TOP_LEVEL 7
#define TOP_LINK 9
#define SET_UP_BYTES ((ptrdiff_t)32) /* how far apart those three can be */
#define MOVE_SIZE 5
#define LEA_SIZE 7

struct field_swap pypy_field_swap(const struct elf_file *file, const struct elf_lookup *function)
{
	struct text text = {.file = file};
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT], *from = &operands[1];
	uint16_t field = 0;

	if (function->size > MAX_SWAPPER_SIZE)
		return (struct field_swap){};
	each_instruction(next, &text, function) {
		if (next.decoded.mnemonic == ZYDIS_MNEMONIC_CMPXCHG && next.global)
			return (struct field_swap){next.global, field};

		/* rax is the thread's struct, as __tls_get_addr() returned it. */
		instruction_operands(&next, operands);
		if (next.decoded.mnemonic == ZYDIS_MNEMONIC_MOV && from->size == 64 &&
		    from->type == ZYDIS_OPERAND_TYPE_MEMORY && from->mem.base == ZYDIS_REGISTER_RAX)
			field = (uint16_t)from->mem.disp.value;
	}
	return (struct field_swap){};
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

/* Where instructions start isn't known around there, so each byte is tried. */
static void add_heads(address_list *heads, const uint8_t *move, uint64_t address)
{
	struct instruction lea;

	for (ptrdiff_t i = -SET_UP_BYTES; i < SET_UP_BYTES; i++)
		if (instruction_decode(cursor_of(move + i, SET_UP_BYTES - i), address + i, &lea) &&
		    lea.decoded.mnemonic == ZYDIS_MNEMONIC_LEA && lea.global &&
		    lea.decoded.length == LEA_SIZE)
			array_push(heads, lea.global);
}

uint64_t pypy_skip_list(const struct elf_file *file, uint64_t start, uint64_t size)
{
	autoarray address_list heads = {};
	autofree uint8_t *code = xmalloc(size);
	uint64_t found = 0;

	if (size < 2 * SET_UP_BYTES || elf_file_read(file, start, code, size) < 0)
		return 0;
	for (const uint8_t *move = code + SET_UP_BYTES;
	     (move = find_move(move + 1, code + size - SET_UP_BYTES, TOP_LINK));)
		if (find_move(move - SET_UP_BYTES, move + SET_UP_BYTES, TOP_LEVEL))
			add_heads(&heads, move, start + (move - code));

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
