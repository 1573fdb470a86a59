#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "native/jit/perftable.h"
#include "native/symbols/perf_map_names.h"
#include "unit/unit.h"

#define MAP "perf-7.map"

struct fixture {
	char folder[32];
	struct perf_map_path place;
	int fd; /* for appending */
	struct perf_table *table;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = xnew(struct fixture);
	struct held_fd map;

	assert_non_null(mkdtemp(strcpy(fixture->folder, "/tmp/brood-test-XXXXXX")));
	fixture->place =
		(struct perf_map_path){held_fd_of(open(fixture->folder, O_PATH)), 7, getuid(), 0};
	fixture->fd = openat(fixture->place.folder.fd, MAP, O_WRONLY | O_CREAT | O_APPEND, 0600);
	assert_int_equal(perf_map_open(&fixture->place, &map), 0);
	fixture->table = perf_table_new(map);
	return 0;
}

static int tear_down(void **state)
{
	autofree struct fixture *fixture = *state;

	unlinkat(fixture->place.folder.fd, MAP, 0);
	unlinkat(fixture->place.folder.fd, "other", 0);
	perf_table_free(fixture->table);
	return close(fixture->fd) | close(fixture->place.folder.fd) | rmdir(fixture->folder);
}

/* The name at an address, on which the table and the late reader must agree. */
static const char *name_at(struct fixture *fixture, uint64_t address)
{
	cleanup(names_clear) struct names names = {};
	const struct perf_function *function;
	const char *name;

	assert_int_equal(perf_table_refresh(fixture->table), 0);
	function = perf_table_find(fixture->table, address);
	name = function ? function->name : "[unknown]";
	assert_int_equal(
		perf_map_names_read(&fixture->place, &(address_list){&address, 1, 0}, &names), 0);
	assert_string_equal(names.entries.items[0].text, name);
	return name;
}

static void later_entries_replace_earlier_ones(void **state)
{
	struct fixture *fixture = *state;

	dprintf(fixture->fd, "1000 10 first\n0x1010 0x10 void Cart.total(int)\n");
	assert_string_equal(name_at(fixture, 0x100f), "first");
	assert_string_equal(name_at(fixture, 0x1010), "void Cart.total(int)");
	assert_string_equal(name_at(fixture, 0x1020), "[unknown]");
	dprintf(fixture->fd, "ff8 20 second\n");
	assert_string_equal(name_at(fixture, 0x100f), "second");
	assert_string_equal(name_at(fixture, 0x1010), "second");
}

static void bad_and_unfinished_lines_are_passed_over(void **state)
{
	struct fixture *fixture = *state;

	dprintf(fixture->fd, "\n1000\n1000 10\n1000 0 empty\n1000 ffffffffffffffff wraps\n");
	dprintf(fixture->fd, "%0*d1000 10 long\n2000 10 ha", 65536, 0);
	assert_string_equal(name_at(fixture, 0x1000), "[unknown]");
	assert_string_equal(name_at(fixture, 0x2000), "[unknown]");
	dprintf(fixture->fd, "lf\n");
	assert_string_equal(name_at(fixture, 0x2000), "half");
}

static void a_backlog_is_read_in_steps_and_gives_no_old_names(void **state)
{
	struct fixture *fixture = *state;
	int steps = 0;

	for (int i = 0; i < 1000; i++)
		dprintf(fixture->fd, "1000 10 old%1000d\n", i);
	dprintf(fixture->fd, "1000 10 new\n");
	for (; !perf_table_find(fixture->table, 0x1000); steps++)
		assert_int_equal(perf_table_refresh(fixture->table), 0);
	assert_int_equal(steps, 4);
	assert_string_equal(name_at(fixture, 0x1000), "new");
}

static void a_rewritten_map_is_noticed(void **state)
{
	struct fixture *fixture = *state;

	dprintf(fixture->fd, "1000 10 first\n");
	assert_string_equal(name_at(fixture, 0x1000), "first");
	assert_int_equal(ftruncate(fixture->fd, 0), 0);
	dprintf(fixture->fd, "1000 10 other\n2000 10 longer\n");
	assert_int_equal(perf_table_refresh(fixture->table), -ESTALE);
	assert_null(perf_table_find(fixture->table, 0x1000));
}

static void unfit_files_are_refused(void **state)
{
	struct fixture *fixture = *state;
	struct perf_map_path later = fixture->place;
	int folder = fixture->place.folder.fd;
	struct held_fd map;

	later.started_ns = clock_ns(CLOCK_REALTIME) + 2 * NS_PER_S;
	assert_int_equal(perf_map_open(&later, &map), -ESTALE);

	assert_int_equal(ftruncate(fixture->fd, MIB(4096)), 0);
	assert_int_equal(perf_map_open(&fixture->place, &map), -EFBIG);
	assert_int_equal(perf_table_refresh(fixture->table), -EBADMSG);

	assert_int_equal(linkat(folder, MAP, folder, "other", 0), 0);
	assert_int_equal(perf_map_open(&fixture->place, &map), -EMEDIUMTYPE);
	assert_int_equal(unlinkat(folder, MAP, 0) | symlinkat("other", folder, MAP), 0);
	assert_int_equal(perf_map_open(&fixture->place, &map), -EMEDIUMTYPE);
	assert_int_equal(unlinkat(folder, MAP, 0) | mkfifoat(folder, MAP, 0600), 0);
	assert_int_equal(perf_map_open(&fixture->place, &map), -EMEDIUMTYPE);
}

TEST(the_names_of_v8_are_taken_apart)
{
	static const struct {
		const char *text, *name, *file;
		uint32_t line;
	} examples[] = {
		{"JS:*total /srv/my shop/a.js:12:3", "total", "/srv/my shop/a.js", 12},
		{"LazyCompile:~get size /a.js:7", "get size", "/a.js", 7},
		{"JS:^ node:internal/timers:5:1", "(anonymous)", "node:internal/timers", 5},
		{"JS:~bare", "bare", "", 0},
		{"Builtin:ArrayMap", "Builtin:ArrayMap", "", 0},
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		autofree char *text = xstrdup(examples[i].text);
		struct perf_function function = perf_function_parse(text);

		assert_string_equal(function.name, examples[i].name);
		assert_string_equal(function.file, examples[i].file);
		assert_int_equal(function.start_line, examples[i].line);
	}
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(later_entries_replace_earlier_ones),
		WITH_FIXTURE(bad_and_unfinished_lines_are_passed_over),
		WITH_FIXTURE(a_backlog_is_read_in_steps_and_gives_no_old_names),
		WITH_FIXTURE(a_rewritten_map_is_noticed),
		WITH_FIXTURE(unfit_files_are_refused),
		cmocka_unit_test(the_names_of_v8_are_taken_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
