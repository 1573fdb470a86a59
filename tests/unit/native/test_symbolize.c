/* Symbolizes addresses in copies of this very program, and of zlib. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "native/symbols/symbolize.h"
#include "process/opening.h"
#include "unit/unit.h"

struct fixture {
	int fd;
	struct symbol_source *source;
	struct symbolizer *symbolizer;
	struct profile *named;
};

__attribute__((noinline)) static uint64_t call_site(void)
{
	return (uintptr_t)__builtin_return_address(0) - 1 - _r_debug.r_map->l_addr;
}

static const int inner_line = __LINE__ + 3;
__attribute__((always_inline)) static inline void inner(volatile uint64_t *address)
{
	*address = call_site();
}

static const int outer_line = __LINE__ + 5;
__attribute__((noinline)) static uint64_t outer(void)
{
	volatile uint64_t address;

	inner(&address);
	return address;
}

/* Replaces the fixture's source. If `damaged` is set, that text starts with an X in the copy. */
static void copy_file(struct fixture *fixture, const char *original, const char *damaged)
{
	autoclose int from = open(original, O_RDONLY);
	autofree char *path = NULL;
	struct opened_file copy;
	ssize_t size;

	closep(&fixture->fd);
	fixture->fd = memfd_create("copy", 0);
	size = sendfile(fixture->fd, from, NULL, MIB(1024));
	assert_true(size > 0);
	if (damaged) {
		char *bytes = mmap(NULL, size, PROT_WRITE | PROT_READ, MAP_SHARED, fixture->fd, 0);

		*(char *)memmem(bytes, size, damaged, strlen(damaged)) = 'X';
		munmap(bytes, size);
	}
	path = xasprintf("/proc/%d/fd/%d", getpid(), fixture->fd);
	assert_int_equal(open_program(path, &copy), 0);
	symbol_source_unref(fixture->source);
	fixture->source = symbol_source_new(copy.elf, (struct debug_files){}, "/copy");
	elf_file_unref(copy.elf);
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = xnew(struct fixture);

	fixture->fd = -1;
	copy_file(fixture, "/proc/self/exe", NULL);
	fixture->symbolizer = symbolizer_new();
	return 0;
}

static int tear_down(void **state)
{
	autofree struct fixture *fixture = *state;

	close(fixture->fd);
	symbol_source_unref(fixture->source);
	symbolizer_free(fixture->symbolizer);
	profile_free(fixture->named);
	return 0;
}

/* What becomes of a stack of one frame. */
static struct stack name_one(struct fixture *fixture, enum frame_kind kind, uint64_t address)
{
	cleanup(profile_freep) struct profile *raw = profile_new(&(struct profile_info){});
	mapping_id mapping = profile_add_mapping(raw, &(struct mapping){.kind = kind, .source = 1});
	frame_id frame = profile_add_frame(raw, &(struct frame){address, .mapping = mapping});

	profile_add_sample(
		raw, &(struct sample){.labels = profile_add_labels(raw, &(struct labels){}),
				      .stack = profile_add_stack(raw, (struct stack){&frame, 1}),
				      .count = 1,
				      .weight = 1});
	profile_free(fixture->named);
	fixture->named =
		symbolize(fixture->symbolizer, raw, &fixture->source, &(struct frame_filter){});
	return profile_stack(fixture->named, profile_sample(fixture->named, 0)->stack);
}

static void assert_frame(const struct profile *profile, frame_id id, const char *name, int line)
{
	const struct frame *frame = profile_frame(profile, id);

	assert_string_equal(profile_string(profile, frame->name), name);
	assert_true(text_ends_with(profile_string(profile, frame->file), "/" __FILE__));
	assert_int_equal(frame->line, line);
	assert_int_equal(frame->address, 0);
}

static long work_of_children(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return usage.ru_minflt;
}

static void inlined_functions_are_frames_and_are_read_once(void **state)
{
	struct fixture *fixture = *state;

	for (int round = 0; round < 2; round++) {
		long before = work_of_children();
		struct stack stack = name_one(fixture, FRAME_NATIVE, outer());

		assert_int_equal(stack.depth, 2);
		assert_frame(fixture->named, stack.frames[0], "outer", outer_line);
		assert_frame(fixture->named, stack.frames[1], "inner", inner_line);
		assert_int_equal(work_of_children() > before, round == 0);
	}
}

static Dl_info find_in_zlib(const char *function)
{
	Dl_info info;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, function), &info));
	return info;
}

/* In a profile of its own. Returns whether that took a child process. */
static bool name_in_zlib(struct fixture *fixture, const char *function, const char *expected)
{
	Dl_info info = find_in_zlib(function);
	long before = work_of_children();
	struct stack stack =
		name_one(fixture, FRAME_NATIVE, (char *)info.dli_saddr - (char *)info.dli_fbase);
	const struct frame *frame = profile_frame(fixture->named, stack.frames[0]);

	assert_string_equal(profile_string(fixture->named, frame->name), expected ?: function);
	assert_int_equal(profile_info(fixture->named)->losses[LOSS_SYMBOLS], 0);
	return work_of_children() > before;
}

static void a_file_that_has_come_up_twice_is_never_read_again(void **state)
{
	struct fixture *fixture = *state;

	copy_file(fixture, find_in_zlib("inflate").dli_fname, NULL);
	assert_true(name_in_zlib(fixture, "inflate", NULL));
	assert_true(name_in_zlib(fixture, "deflate", NULL));
	assert_false(name_in_zlib(fixture, "compress2", NULL));
	assert_false(name_in_zlib(fixture, "inflate", NULL));

	copy_file(fixture, find_in_zlib("inflate").dli_fname, NULL);
	assert_false(name_in_zlib(fixture, "zlibVersion", NULL));
}

static void a_copy_of_another_owner_lends_no_names(void **state)
{
	struct fixture *fixture = *state;

	copy_file(fixture, find_in_zlib("inflate").dli_fname, NULL);
	if (fchown(fixture->fd, geteuid() + 1, -1) < 0)
		skip();
	name_in_zlib(fixture, "inflate", NULL);
	name_in_zlib(fixture, "deflate", NULL);
	assert_false(name_in_zlib(fixture, "compress2", NULL));

	copy_file(fixture, find_in_zlib("inflate").dli_fname, NULL);
	assert_true(name_in_zlib(fixture, "zlibVersion", NULL));
}

static void a_file_with_the_build_id_of_another_lends_it_no_names(void **state)
{
	struct fixture *fixture = *state;

	copy_file(fixture, find_in_zlib("inflate").dli_fname, "zlibVersion");
	name_in_zlib(fixture, "inflate", NULL);
	name_in_zlib(fixture, "deflate", NULL);
	assert_false(name_in_zlib(fixture, "zlibVersion", "XlibVersion"));

	copy_file(fixture, find_in_zlib("inflate").dli_fname, NULL);
	assert_true(name_in_zlib(fixture, "zlibVersion", NULL));
}

static void hidden_interpreter_frames_cost_nothing(void **state)
{
	struct fixture *fixture = *state;
	long before = work_of_children();
	struct stack stack = name_one(fixture, FRAME_INTERPRETER, outer());

	assert_int_equal(profile_frame_kind(fixture->named, stack.frames[0]), FRAME_MARKER);
	assert_int_equal(work_of_children(), before);
}

static void a_changed_file_gives_no_names(void **state)
{
	struct fixture *fixture = *state;
	struct stack stack;

	assert_int_equal(name_one(fixture, FRAME_NATIVE, outer()).depth, 2);
	assert_int_equal(write(fixture->fd, "", 1), 1);
	stack = name_one(fixture, FRAME_NATIVE, outer());
	assert_int_equal(stack.depth, 1);
	assert_int_equal(profile_frame(fixture->named, stack.frames[0])->name, 0);
	assert_int_equal(profile_info(fixture->named)->losses[LOSS_SYMBOLS], 1);
}

static void kernel_addresses_never_reach_a_profile(void **state)
{
	struct fixture *fixture = *state;
	struct stack stack = name_one(fixture, FRAME_KERNEL, 0xffff888000001000);
	const struct frame *frame = profile_frame(fixture->named, stack.frames[0]);

	assert_string_equal(profile_string(fixture->named, frame->name), MARKER_UNKNOWN);
	assert_int_equal(frame->address, 0);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(inlined_functions_are_frames_and_are_read_once),
		WITH_FIXTURE(a_file_that_has_come_up_twice_is_never_read_again),
		WITH_FIXTURE(a_copy_of_another_owner_lends_no_names),
		WITH_FIXTURE(a_file_with_the_build_id_of_another_lends_it_no_names),
		WITH_FIXTURE(hidden_interpreter_frames_cost_nothing),
		WITH_FIXTURE(a_changed_file_gives_no_names),
		WITH_FIXTURE(kernel_addresses_never_reach_a_profile),
	};

	if (helpers_start() < 0)
		return EXIT_FAILURE;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
