/* The C libraries' assembly, in the bytes that they ship, is known at exactly its own addresses. */
#include <string.h>

#include "native/unwind/arch.h"
#include "unit/unit.h"

#define START 0x401000
#define MARGIN 32

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	char code[3 * MARGIN];
};

static char letter_for(const struct elf_file *file, uint64_t address)
{
	struct rule rule;

	if (!arch_idiom_rule(file, address, &rule))
		return '.';
	if (rule.kind == RULE_ROOT)
		return 'r';
	return rule.interrupts ? 's' : rule.may_be_root ? 'c' : '?';
}

/* `expected` has a letter for each address from 8 before the code: root, signal or clone. */
static void check(const char *code, size_t size, uint64_t entry, const char *expected)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	struct image image = {
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT},
			   .e_machine = ELF_MACHINE,
			   .e_entry = entry,
			   .e_phoff = offsetof(struct image, segment),
			   .e_phnum = 1},
		.segment = {.p_type = PT_LOAD,
			    .p_offset = offsetof(struct image, code),
			    .p_vaddr = START - MARGIN,
			    .p_filesz = sizeof(image.code)},
	};
	char found[2 * MARGIN] = "";

	memset(image.code, '\x90', sizeof(image.code));
	memcpy(image.code + MARGIN, code, size);
	assert_int_equal(elf_file_from_memory(&image, sizeof(image), &file), 0);
	for (size_t i = 0; expected[i]; i++)
		found[i] = letter_for(file, START - 8 + i);
	assert_string_equal(found, expected);
}

#define CODE(bytes) bytes, sizeof(bytes) - 1

TEST(signal_restorers)
{
	check(CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 0, ".......sssssssssss..");
	check(CODE("\xb8\x0f\0\0\0\x0f\x05"), 0, ".......sssssssss..");
	check(CODE("\xb8\x0e\0\0\0\x0f\x05"), 0, "..................");
}

TEST(the_starts_of_threads_and_contexts)
{
	check(CODE("\x0f\x05\x85\xc0\x75\x0f\x31\xed\x5f\x41\xff\xd1\x89\xc7"), 0,
	      "..........ccccrrrrrrrrrrrrrrr..");
	check(CODE("\x74\x01\xc3\x31\xed"), 0, ".cccccccccc..");
	check(CODE("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), 0, "...rrrrr..");
}

TEST(entry_points_up_to_their_last_call)
{
	check(CODE("\x31\xed\xff\xd0\xf4"), START, "........rrrr..");
	check(CODE("\xf3\x0f\x1e\xfa\x48\x31\xed\xff\xd0"), START, "........rrrrrrrrr..");
	check(CODE("\x48\x89\xe7\xff\xd0\xff\xe0"), START, "........rrrrrrr..");
	check(CODE("\x55\xff\xd0"), START, "............");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(signal_restorers),
		cmocka_unit_test(the_starts_of_threads_and_contexts),
		cmocka_unit_test(entry_points_up_to_their_last_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
