#include "runtime/x86_64.h"

#include <string.h>

#include "base/addresses.h"
#include "base/units.h"

#define MAX_GETTER_SIZE 256
#define MAX_FUNCTION_SIZE MIB(1)

/* Bytes that merely look like a jump lead anywhere. Real ones come in numbers, and lead nearby. */
#define MIN_COLD_JUMPS 16
#define MAX_COLD_DISTANCE MIB(64)

/* PyPy searches its code map once to add, twice to remove, and once to look up. */
#define MIN_SEARCHES 3
#define SEARCH_SET_UP_BYTES 24

/* Where a 32-bit displacement that ends an instruction leads. */
static uint64_t displaced(uint64_t function, const uint8_t *code, size_t at)
{
	int32_t displacement;

	memcpy(&displacement, code + at, sizeof(displacement));
	return function + at + sizeof(displacement) + displacement;
}

uint64_t machine_loaded_global(const struct elf_file *file, uint64_t function, uint64_t size)
{
	uint8_t code[MAX_GETTER_SIZE];

	if (size > sizeof(code) || elf_file_read(file, function, code, size) < 0)
		return 0;
	for (size_t i = 0; i + 7 <= size; i++) /* mov disp32(%rip), %reg */
		if (code[i] == 0x48 && code[i + 1] == 0x8b && (code[i + 2] & 0xc7) == 0x05)
			return displaced(function, code, i + 3);
	return 0;
}

/* Conditional jumps leave a function for its cold part and almost never for anything else. */
uint64_t machine_cold_part(const struct elf_file *file, uint64_t function, uint64_t size)
{
	autoarray address_list targets = {};
	autofree uint8_t *code = NULL;

	if (size > MAX_FUNCTION_SIZE)
		return 0;
	code = xmalloc(size);
	if (elf_file_read(file, function, code, size) < 0)
		return 0;

	for (size_t i = 0; i + 6 <= size; i++) {
		uint64_t target = displaced(function, code, i + 2);
		bool is_jump = code[i] == 0x0f && (code[i + 1] & 0xf0) == 0x80;

		if (is_jump && target - function >= size &&
		    target - function + MAX_COLD_DISTANCE < 2 * MAX_COLD_DISTANCE)
			array_push(&targets, target);
	}
	if (targets.count < MIN_COLD_JUMPS)
		return 0;
	array_sort(&targets, address_compare);
	return targets.items[targets.count / 2];
}

struct field_swap machine_field_swap(const struct elf_file *file, uint64_t function, uint64_t size)
{
	uint8_t code[MAX_GETTER_SIZE];
	uint16_t field = 0;

	if (size > sizeof(code) || elf_file_read(file, function, code, size) < 0)
		return (struct field_swap){};
	for (size_t i = 0; i + 9 <= size; i++) {
		if (code[i] == 0x48 && code[i + 1] == 0x8b && (code[i + 2] & 0xc7) == 0x40)
			field = code[i + 3]; /* mov disp8(%rax), %reg */
		if (memcmp(code + i, "\xf0\x48\x0f\xb1", 4) == 0 && (code[i + 4] & 0xc7) == 0x05)
			return (struct field_swap){displaced(function, code, i + 5), field};
	}
	return (struct field_swap){};
}

/* mov $constant, %reg */
static bool sets_register(const uint8_t *code, size_t size, uint32_t constant)
{
	for (size_t i = 0; i + 5 <= size; i++)
		if ((code[i] & 0xf8) == 0xb8 && memcmp(code + i + 1, &constant, 4) == 0)
			return true;
	return false;
}

/* A search starts with the head's address, the top level, and the index of that level's link. */
uint64_t machine_skip_list(const struct elf_file *file, uint64_t start, uint64_t size)
{
	const size_t near = SEARCH_SET_UP_BYTES;
	autoarray address_list heads = {};
	autofree uint8_t *code = xmalloc(size);
	uint64_t found = 0;

	if (elf_file_read(file, start, code, size) < 0)
		return 0;
	for (size_t i = near; i + 7 + near <= size; i++) {
		bool is_lea = (code[i] & 0xfb) == 0x48 && code[i + 1] == 0x8d &&
			      (code[i + 2] & 0xc7) == 0x05;

		if (is_lea && sets_register(code + i - near, 7 + 2 * near, 7) &&
		    sets_register(code + i - near, 7 + 2 * near, 9))
			array_push(&heads, displaced(start, code, i + 3));
	}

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
