/* Plays a JIT in this process, and reads its list as brood would another's. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "native/jit/gdblist.h"
#include "unit/unit.h"

struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[2];
};

struct entry {
	struct entry *next, *previous;
	const struct image *image;
	uint64_t size;
};

static volatile struct {
	uint32_t version, action;
	struct entry *relevant, *first;
} descriptor = {.version = 1};

static struct image images[20000];
static struct entry entries[ARRAY_SIZE(images)];
static size_t reads;

/* Through the kernel, which also copies the red zones that ASan puts between variables. */
static int read_own(void *context __attribute__((unused)), uint64_t address, void *out, size_t size)
{
	reads++;
	return process_vm_readv(getpid(), &(struct iovec){out, size}, 1,
				&(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size
		       ? 0
		       : -EFAULT;
}

static const struct process_memory memory = {.read = read_own};

static uint64_t code_of(size_t index)
{
	return 0x10000 + 0x100 * index;
}

static void compile(size_t count)
{
	for (size_t i = 0; i < count; i++) {
		images[i] = (struct image){
			.header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
					       EV_CURRENT},
				   .e_type = ET_REL,
				   .e_machine = EM_X86_64,
				   .e_shoff = offsetof(struct image, sections),
				   .e_shentsize = sizeof(Elf64_Shdr),
				   .e_shnum = 2},
			.sections[1] = {.sh_type = SHT_NOBITS,
					.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					.sh_addr = code_of(i),
					.sh_size = 0x80},
		};
		entries[i] = (struct entry){i ? &entries[i - 1] : NULL,
					    i + 1 < count ? &entries[i + 1] : NULL, &images[i],
					    sizeof(images[i])};
	}
	descriptor.action = 1;
	descriptor.first = descriptor.relevant = &entries[count - 1];
}

static uint64_t image_at(struct jit_list *list, uint64_t address)
{
	struct jit_object *object = jit_list_find(list, &memory, address);

	return object ? object->address : 0;
}

TEST(the_list_is_found_without_symbols_and_followed)
{
	cleanup(elf_file_unrefp) struct elf_file *self = NULL;
	cleanup(jit_list_freep) struct jit_list *list = NULL;

	assert_int_equal(elf_file_open(open("/proc/self/exe", O_RDONLY), &self), 0);
	descriptor.first = NULL;
	assert_int_equal(jit_list_search(&memory, self, _r_debug.r_map->l_addr), 0);
	compile(2);
	assert_int_equal(jit_list_search(&memory, self, _r_debug.r_map->l_addr), &descriptor);
	list = jit_list_new((uintptr_t)&descriptor);

	assert_int_equal(jit_list_refresh(list, &memory), 0);
	assert_int_equal(image_at(list, code_of(1) + 0x7f), &images[1]);
	assert_int_equal(image_at(list, code_of(1) + 0x80), 0);
	reads = 0;
	assert_int_equal(jit_list_refresh(list, &memory), 0);
	assert_int_equal(reads, 1);

	compile(3);
	assert_int_equal(jit_list_refresh(list, &memory), 0);
	assert_int_equal(image_at(list, code_of(2)), &images[2]);
}

TEST(a_fork_keeps_what_its_parent_unloads)
{
	cleanup(jit_list_freep) struct jit_list *parent = jit_list_new((uintptr_t)&descriptor);
	cleanup(jit_list_freep) struct jit_list *child = NULL;

	compile(2);
	assert_int_equal(jit_list_refresh(parent, &memory), 0);
	child = jit_list_copy(parent);
	compile(1);
	assert_int_equal(jit_list_refresh(parent, &memory), 0);
	assert_int_equal(image_at(parent, code_of(1)), 0);
	assert_int_equal(image_at(child, code_of(1)), &images[1]);
}

TEST(an_image_replaced_in_place_is_read_again)
{
	cleanup(jit_list_freep) struct jit_list *list = jit_list_new((uintptr_t)&descriptor);

	compile(1);
	assert_int_equal(jit_list_refresh(list, &memory), 0);
	images[0].sections[1].sh_addr = code_of(5);
	assert_int_equal(jit_list_refresh(list, &memory), 0);
	assert_int_equal(image_at(list, code_of(0)), 0);
	assert_int_equal(jit_list_refresh(list, &memory), 0);
	assert_int_equal(image_at(list, code_of(5)), &images[0]);
}

TEST(bad_lists_end_and_keep_their_good_entries)
{
	cleanup(jit_list_freep) struct jit_list *list = jit_list_new((uintptr_t)&descriptor);

	compile(3);
	entries[0].next = &entries[2];
	entries[1].size = UINT64_MAX;
	assert_int_equal(jit_list_refresh(list, &memory), -EBADMSG);
	assert_int_equal(image_at(list, code_of(0)), &images[0]);
	assert_int_equal(image_at(list, code_of(1)), 0);

	entries[0].next = (struct entry *)8;
	assert_int_equal(jit_list_refresh(list, &memory), -EFAULT);
	compile(ARRAY_SIZE(images));
	assert_int_equal(jit_list_refresh(list, &memory), -E2BIG);
	assert_int_equal(image_at(list, code_of(19999)), &images[19999]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_list_is_found_without_symbols_and_followed),
		cmocka_unit_test(a_fork_keeps_what_its_parent_unloads),
		cmocka_unit_test(an_image_replaced_in_place_is_read_again),
		cmocka_unit_test(bad_lists_end_and_keep_their_good_entries),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
