#include "python/machine.h"

#include <string.h>

#include "base/array.h"
#include "base/units.h"

#define MAX_GETTER_SIZE 256
#define MAX_FUNCTION_SIZE MIB(1)

/* Bytes that merely look like a jump lead anywhere. Real ones come in numbers, and lead nearby. */
#define MIN_COLD_JUMPS 16
#define MAX_COLD_DISTANCE MIB(64)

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

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Conditional jumps leave a function for its cold part and almost never for anything else. */
uint64_t machine_cold_part(const struct elf_file *file, uint64_t function, uint64_t size)
{
	autoarray ARRAY(uint64_t) targets = {};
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
	array_sort(&targets, compare_addresses);
	return targets.items[targets.count / 2];
}
