/* Unwinds this program's own stacks, and compares them with what libgcc's unwinder finds. */
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/array.h"
#include "base/units.h"
#include "native/unwind/state.h"
#include "native/unwind/unwind.h"
#include "unit/unit.h"

#define RED_ZONE 128
#define MAX_FRAMES 64
#define UNCHECKED __attribute__((noinline, no_sanitize("address", "function")))

static struct region {
	uint64_t start, end;
	struct code code;
} regions[32];
static size_t region_count;

static uint8_t stack_copy[KIB(256)];
static struct unwind_input sample;
static void *truth[MAX_FRAMES];
static size_t truth_count;

static struct native_frame frames[MAX_FRAMES];
static size_t count;

static int add_file(struct dl_phdr_info *info, size_t size __attribute__((unused)),
		    void *context __attribute__((unused)))
{
	int fd = open(info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe", O_RDONLY);
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;

	if (fd < 0 || elf_file_open(fd, &file) < 0)
		return 0;
	for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
		if (at->p_type == PT_LOAD && at->p_flags & PF_X)
			regions[region_count++] = (struct region){
				.start = info->dlpi_addr + at->p_vaddr,
				.end = info->dlpi_addr + at->p_vaddr + at->p_memsz,
				.code = {CODE_FILE, cfi_new(file), info->dlpi_addr, NULL},
			};
	return 0;
}

static struct region *region_at(uint64_t pc)
{
	for (size_t i = 0; i < region_count; i++)
		if (pc >= regions[i].start && pc < regions[i].end)
			return &regions[i];
	return NULL;
}

static void find_code(void *context __attribute__((unused)), uint64_t pc, struct code *code)
{
	if (region_at(pc))
		*code = region_at(pc)->code;
}

static UNCHECKED void take_sample(void)
{
	static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				    REG_RBP, REG_RSP, REG_R8,  REG_R9,	REG_R10, REG_R11,
				    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
	pthread_attr_t attributes;
	ucontext_t context;
	size_t size;
	void *low;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &low, &size);
	pthread_attr_destroy(&attributes);
	truth_count = backtrace(truth, MAX_FRAMES);
	getcontext(&context);

	sample = (struct unwind_input){.stack = stack_copy, .find_code = find_code};
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		sample.registers[i] = context.uc_mcontext.gregs[order[i]];
	sample.stack_start = context.uc_mcontext.gregs[REG_RSP] - RED_ZONE;
	sample.stack_size = (uint64_t)low + size - sample.stack_start;
	assert_in_range(sample.stack_size, 1, sizeof(stack_copy));
	for (size_t i = 0; i < sample.stack_size; i++)
		stack_copy[i] = ((volatile uint8_t *)sample.stack_start)[i];
}

static enum unwind_end unwind_sample(void)
{
	return unwind(&sample, frames, MAX_FRAMES, &count);
}

/* From the root, since ASan adds a frame to backtrace(). The leaves are calls in one function. */
static void assert_matches_libgcc(size_t interrupted)
{
	assert_int_equal(unwind_sample(), UNWIND_ROOT);
	assert_in_range(truth_count, count, count + 1);
	for (size_t i = 1; i < count; i++) {
		assert_int_equal(frames[i].pc + (i != interrupted), truth[truth_count - count + i]);
		assert_true(frames[i].sp > frames[i - 1].sp);
	}
}

/* Debian's libc has no frame pointers. */
static int sample_and_compare(const void *a, const void *b)
{
	take_sample();
	return *(const char *)a - *(const char *)b;
}

static void *sample_within_libc(void *unused)
{
	char letters[] = "dcba";

	qsort(letters, strlen(letters), 1, sample_and_compare);
	return unused;
}

TEST(through_libc_to_the_entry_point)
{
	sample_within_libc(NULL);
	assert_matches_libgcc(0);
}

TEST(to_the_start_of_a_thread)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, sample_within_libc, NULL), 0);
	pthread_join(thread, NULL);
	assert_matches_libgcc(0);
}

static void on_signal(int number __attribute__((unused)))
{
	take_sample();
	__asm__ volatile("");
}

TEST(through_a_signal_frame)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
	raise(SIGUSR1);
	assert_matches_libgcc(3); /* take_sample, on_signal, the restorer */
}

TEST(a_short_copy_gives_the_leaf_end)
{
	struct native_frame whole[MAX_FRAMES];
	size_t whole_count;

	sample_within_libc(NULL);
	assert_int_equal(unwind(&sample, whole, MAX_FRAMES, &whole_count), UNWIND_ROOT);

	for (size_t kept = 1; kept < whole_count; kept++) {
		sample.stack_size = whole[kept].sp - 1 - sample.stack_start;
		sample.stack_cut = true;
		assert_int_equal(unwind_sample(), UNWIND_CUT);
		assert_int_equal(count, kept);
		assert_int_equal(frames[kept - 1].pc, whole[kept - 1].pc);

		sample.stack_cut = false;
		assert_int_equal(unwind_sample(), UNWIND_BAD_MEMORY);
		assert_int_equal(count, kept);
	}
}

TEST(a_hole_in_the_copy_is_not_read)
{
	const uint64_t words[] = {1, 2, 3};
	const struct unwind_input input = {.stack = (const uint8_t *)words,
					   .stack_start = 1000,
					   .stack_size = sizeof(words) + 100,
					   .hole_start = 8,
					   .hole_size = 100};
	uint64_t word;

	assert_int_equal(stack_read(&input, 1000, &word, 8), STEPPED);
	assert_int_equal(word, 1);
	for (uint64_t address = 1001; address < 1108; address++)
		assert_int_equal(stack_read(&input, address, &word, 8), UNWIND_CUT);
	assert_int_equal(stack_read(&input, 1116, &word, 8), STEPPED);
	assert_int_equal(word, 3);
	assert_int_equal(stack_read(&input, 1117, &word, 8), UNWIND_BAD_MEMORY);
}

/* Only the stack tells the parent, which has callers, from the child, which has none. */
TEST(without_a_copy_the_return_from_clone_is_no_root)
{
	const uint8_t *code = dlsym(dlopen("libc.so.6", RTLD_NOW), "clone");

	while (code[0] != 0x0f || code[1] != 0x05)
		code++;
	sample_within_libc(NULL);
	sample.registers[REGISTER_PC] = (uint64_t)code + 2;
	memset(stack_copy, 0, sample.stack_size);
	assert_int_equal(unwind_sample(), UNWIND_ROOT);

	sample.stack_size = 0;
	sample.stack_cut = true;
	assert_int_equal(unwind_sample(), UNWIND_CUT);
	assert_int_equal(count, 1);
}

TEST(too_many_frames_are_cut)
{
	sample_within_libc(NULL);
	assert_int_equal(unwind(&sample, frames, 3, &count), UNWIND_CUT);
	assert_int_equal(count, 3);
}

TEST(a_page_of_zeros_is_no_root)
{
	sample_within_libc(NULL);
	memset(stack_copy, 0, sample.stack_size);
	assert_int_equal(unwind_sample(), UNWIND_BAD_MEMORY);
	assert_int_equal(count, 1);
}

TEST(an_unreadable_file_is_the_last_frame)
{
	struct region *libc;
	enum unwind_end end;

	sample_within_libc(NULL);
	libc = region_at((uint64_t)truth[truth_count - 2]);
	libc->code.kind = CODE_UNREADABLE;
	end = unwind_sample();
	libc->code.kind = CODE_FILE;

	assert_int_equal(end, UNWIND_NO_FILE);
	assert_ptr_equal(region_at(frames[count - 1].pc), libc);
	assert_ptr_not_equal(region_at(frames[count - 2].pc), libc);
}

/* Runs code, which is to call its argument, as a JIT would. */
static UNCHECKED uint64_t sample_within_jit(const char *code, size_t size)
{
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(page, MAP_FAILED);
	memcpy(page, code, size);
	regions[region_count++] =
		(struct region){(uint64_t)page, (uint64_t)page + size, {.kind = CODE_ANONYMOUS}};
	((void (*)(void (*)(void)))page)(take_sample);
	return (uint64_t)__builtin_return_address(0);
}

TEST(through_a_jit_with_frame_pointers)
{
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	uint64_t caller = sample_within_jit("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8);

	assert_int_equal(unwind_sample(), UNWIND_ROOT);
	assert_int_equal(frames[1].code.kind, CODE_ANONYMOUS);
	assert_int_equal(frames[3].pc, caller - 1);
}

TEST(a_jit_caught_with_half_a_frame)
{
	uint64_t record[2], jit, sp, caller;

	sample_within_jit("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8);
	assert_int_equal(unwind_sample(), UNWIND_ROOT);
	jit = regions[region_count - 1].start;
	sp = frames[1].sp;
	caller = frames[2].pc;
	memcpy(record, stack_copy + (sp - sample.stack_start), sizeof(record));

	/* After the push, and after the pop. */
	for (uint64_t popped = 0; popped <= 1; popped++) {
		sample.registers[REGISTER_PC] = jit + (popped ? 7 : 1);
		sample.registers[REGISTER_SP] = sp + 8 * popped;
		sample.registers[REGISTER_FP] = record[0];
		assert_int_equal(unwind_sample(), UNWIND_ROOT);
		assert_int_equal(frames[1].pc, caller);
	}
}

TEST(a_jit_without_them_does_not_lose_its_caller)
{
	uint64_t (*volatile indirectly)(const char *, size_t) = sample_within_jit;

	/* push %rax; call *%rdi; pop %rax; ret. The frame pointer is sample_within_jit()'s. */
	indirectly("\x50\xff\xd7\x58\xc3", 5);

	assert_int_equal(unwind_sample(), UNWIND_NO_RULES);
	assert_int_equal(count, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(through_libc_to_the_entry_point),
		cmocka_unit_test(to_the_start_of_a_thread),
		cmocka_unit_test(through_a_signal_frame),
		cmocka_unit_test(a_short_copy_gives_the_leaf_end),
		cmocka_unit_test(a_hole_in_the_copy_is_not_read),
		cmocka_unit_test(without_a_copy_the_return_from_clone_is_no_root),
		cmocka_unit_test(too_many_frames_are_cut),
		cmocka_unit_test(a_page_of_zeros_is_no_root),
		cmocka_unit_test(an_unreadable_file_is_the_last_frame),
		cmocka_unit_test(through_a_jit_with_frame_pointers),
		cmocka_unit_test(a_jit_caught_with_half_a_frame),
		cmocka_unit_test(a_jit_without_them_does_not_lose_its_caller),
	};

	dl_iterate_phdr(add_file, NULL);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
