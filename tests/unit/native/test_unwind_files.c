/* Rules from files that are unusual, hostile, or changing. */
#include <dwarf.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "base/array.h"
#include "base/units.h"
#include "native/unwind/cfi.h"
#include "native/unwind/memo.h"
#include "unit/unit.h"

#define START 0x401000
#define LENGTH 0x100000
#define NAMES "\0.debug_frame"

/* A CIE with the rules on entry, and an FDE whose program follows. */
struct __attribute__((packed)) entries {
	uint32_t cie_size, mark;
	uint8_t cie[12];
	uint32_t fde_size, cie_offset;
	uint64_t start, length;
	uint8_t program[256];
};

struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	union {
		struct entries entries;
		struct {
			Elf64_Chdr compression;
			uint8_t deflated[sizeof(struct entries)];
		};
	};
};

static const uint8_t grows_by_16[] = {DW_CFA_advance_loc | 4, DW_CFA_def_cfa_offset, 24};

static struct image image_with(const uint8_t *program, size_t size)
{
	struct image image = {
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT},
			   .e_machine = EM_X86_64,
			   .e_shoff = offsetof(struct image, sections),
			   .e_shnum = 3,
			   .e_shstrndx = 1},
		.sections[1] = {.sh_type = SHT_STRTAB,
				.sh_offset = offsetof(struct image, names),
				.sh_size = sizeof(NAMES)},
		.sections[2] = {.sh_name = 1,
				.sh_type = SHT_PROGBITS,
				.sh_offset = offsetof(struct image, entries),
				.sh_size = sizeof(struct entries)},
		.names = NAMES,
		.entries = {.cie_size = 16,
			    .mark = DW_CIE_ID_32,
			    .cie = {1, 0, 1, -8 & 0x7f, REGISTER_PC, DW_CFA_def_cfa, REGISTER_SP, 8,
				    DW_CFA_offset | REGISTER_PC, 1},
			    .fde_size = 20 + sizeof(image.entries.program),
			    .start = START,
			    .length = LENGTH},
	};

	memcpy(image.entries.program, program, size);
	return image;
}

static void compress_image(struct image *image, uint64_t claimed_size)
{
	struct entries entries = image->entries;
	uLongf size = sizeof(image->deflated);

	assert_int_equal(compress(image->deflated, &size, (void *)&entries, sizeof(entries)), Z_OK);
	image->compression = (Elf64_Chdr){ELFCOMPRESS_ZLIB, 0, claimed_size, 1};
	image->sections[2].sh_flags = SHF_COMPRESSED;
	image->sections[2].sh_size = sizeof(image->compression) + size;
}

/* `fd` is for changing the file afterwards. */
static struct cfi *open_image(const struct image *image, off_t file_size, int *fd)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	int new_fd = memfd_create("image", MFD_CLOEXEC);

	assert_int_equal(write(new_fd, image, sizeof(*image)), sizeof(*image));
	assert_int_equal(ftruncate(new_fd, file_size ?: (off_t)sizeof(*image)), 0);
	assert_int_equal(elf_file_open(new_fd, &file), 0);
	if (fd)
		*fd = new_fd;
	return cfi_new(file);
}

static void assert_frame_size(struct cfi *cfi, uint64_t address, int size)
{
	const struct rule *rule = cfi_rule(cfi, address);

	assert_int_equal(rule->kind, RULE_STEP);
	assert_true(term_equal(rule->cfa, term_at(REGISTER_SP, size)));
}

static size_t peak_memory(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return KIB(usage.ru_maxrss);
}

static void assert_refused_cheaply(const struct image *image, off_t file_size)
{
	size_t before = peak_memory();
	cleanup(cfi_freep) struct cfi *cfi = open_image(image, file_size, NULL);

	assert_int_equal(cfi_rule(cfi, START + 8)->kind, RULE_NONE);
	assert_in_range(peak_memory(), 0, before + MIB(16));
}

TEST(debug_frame_plain_and_compressed)
{
	struct image image = image_with(grows_by_16, sizeof(grows_by_16));

	for (int round = 0; round < 2; round++) {
		cleanup(cfi_freep) struct cfi *cfi = NULL;

		if (round)
			compress_image(&image, sizeof(struct entries));
		cfi = open_image(&image, 0, NULL);
		assert_frame_size(cfi, START + 3, 8);
		cfi_release(cfi);
		assert_frame_size(cfi, START + 4, 24);

		assert_int_equal(cfi_function(cfi, START + LENGTH - 1).start, START);
		assert_int_equal(cfi_function(cfi, START).end, START + LENGTH);
		assert_int_equal(cfi_function(cfi, START + LENGTH).end, 0);
		assert_int_equal(cfi_function(cfi, START - 1).end, 0);
	}
}

TEST(a_huge_register_number)
{
	static const uint8_t program[] = {DW_CFA_undefined, 0x80, 0x80, 0x80, 0x10};
	struct image image = image_with(program, sizeof(program));

	assert_refused_cheaply(&image, 0);
}

TEST(states_remembered_without_end)
{
	uint8_t program[200];
	struct image image = image_with(memset(program, DW_CFA_remember_state, 200), 200);

	assert_refused_cheaply(&image, 0);
}

TEST(a_sparse_section_of_gigabytes)
{
	struct image image = image_with(grows_by_16, sizeof(grows_by_16));

	image.sections[2].sh_size = MIB(2048);
	assert_refused_cheaply(&image, MIB(4096));
}

TEST(a_section_that_claims_to_inflate_to_gigabytes)
{
	struct image image = image_with(grows_by_16, sizeof(grows_by_16));

	compress_image(&image, MIB(2048));
	assert_refused_cheaply(&image, 0);
}

TEST(a_file_that_shrinks_keeps_its_known_rules_and_gives_no_new_ones)
{
	struct image image = image_with(grows_by_16, sizeof(grows_by_16));
	int fd;
	cleanup(cfi_freep) struct cfi *cfi = open_image(&image, 0, &fd);

	assert_frame_size(cfi, START, 8);
	assert_int_equal(ftruncate(fd, 100), 0);
	cfi_release(cfi);
	assert_frame_size(cfi, START, 8);
	assert_int_equal(cfi_rule(cfi, START + 4)->kind, RULE_STALE);
}

TEST(a_full_memo_starts_afresh)
{
	cleanup(memo_clear) struct memo memo = {0};

	for (uint64_t key = 0; key < 120000; key++) {
		uint64_t answer = key < 60000 ? key % 7 : key;

		assert_null(memo_find(&memo, key));
		memo_add(&memo, key, &answer, sizeof(answer));
		assert_int_equal(*(const uint64_t *)memo_find(&memo, key), answer);
		assert_in_range(memo.capacity * 16 + memo.answers.bytes, 0, MIB(2) + KIB(65));
	}
}

TEST(trimming_spares_a_small_memo)
{
	cleanup(memo_clear) struct memo small = {0}, large = {0};

	for (uint64_t key = 0; key < 5000; key++)
		memo_add(key < 1000 ? &small : &large, key, &key, sizeof(key));
	memo_trim(&small);
	memo_trim(&large);
	assert_non_null(memo_find(&small, 0));
	assert_null(memo_find(&large, 1000));
	assert_int_equal(large.capacity + large.answers.bytes, 0);
}

TEST(trimmed_rules_are_learnt_again)
{
	struct image image = image_with(grows_by_16, sizeof(grows_by_16));
	cleanup(cfi_freep) struct cfi *cfi = open_image(&image, 0, NULL);

	for (int round = 0; round < 2; round++) {
		assert_frame_size(cfi, START, 8);
		assert_frame_size(cfi, START + 4, 24);
		for (uint64_t address = START; address < START + 5000; address++)
			cfi_rule(cfi, address);
		cfi_release(cfi);
		cfi_trim(cfi);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(debug_frame_plain_and_compressed),
		cmocka_unit_test(a_huge_register_number),
		cmocka_unit_test(states_remembered_without_end),
		cmocka_unit_test(a_sparse_section_of_gigabytes),
		cmocka_unit_test(a_section_that_claims_to_inflate_to_gigabytes),
		cmocka_unit_test(a_file_that_shrinks_keeps_its_known_rules_and_gives_no_new_ones),
		cmocka_unit_test(a_full_memo_starts_afresh),
		cmocka_unit_test(trimming_spares_a_small_memo),
		cmocka_unit_test(trimmed_rules_are_learnt_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
