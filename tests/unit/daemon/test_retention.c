/* Two folders go through the same life. Only one has an inventory that lasts. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/units.h"
#include "daemon/store/retention.h"
#include "unit/scratch.h"

#define START 1700000000
#define PROFILES 300

struct twins {
	int fds[2];
	struct inventory lasting;
	struct retention retention;
	time_t now;
	unsigned seed;
};

/* The file system's own clock is too coarse for this pace. */
static void touch(struct twins *twins)
{
	static time_t last;

	last++;
	futimens(twins->fds[0], (struct timespec[]){{.tv_sec = last}, {.tv_sec = last}});
}

static void store(struct twins *twins, time_t start, const char *format, bool by_daemon)
{
	struct stored_name name = {start, .format = format_find(format)};
	autofree char *text = stored_name_format(&name);
	int size = rand_r(&twins->seed) % 1000;

	inventory_begin_change(&twins->lasting, twins->fds[0]);
	for (int i = 0; i < 2; i++) {
		autoclose int fd = openat(twins->fds[i], text, O_WRONLY | O_CREAT | O_EXCL, 0600);

		if (fd < 0)
			return;
		assert_int_equal(ftruncate(fd, size), 0);
	}
	touch(twins);
	if (by_daemon) {
		inventory_note_added(&twins->lasting, &name, size);
		inventory_end_change(&twins->lasting, twins->fds[0]);
	}
}

static void store_next(struct twins *twins)
{
	store(twins, ++twins->now, "pprof", true);
	if (twins->now % 3 == 0)
		store(twins, twins->now, "folded", true);
}

static void remove_as_user(struct twins *twins, time_t start)
{
	autofree char *name =
		stored_name_format(&(struct stored_name){start, .format = &pprof_format});

	for (int i = 0; i < 2; i++)
		unlinkat(twins->fds[i], name, 0);
	touch(twins);
}

static void disturb(struct twins *twins)
{
	time_t past = twins->now - rand_r(&twins->seed) % (2 * PROFILES);

	switch (rand_r(&twins->seed) % 60) {
	case 0:
		remove_as_user(twins, past);
		break;
	case 1:
		store(twins, past, "pprof", false);
		break;
	case 2:
		store(twins, past, "pprof", true);
		break;
	case 3:
		twins->now += rand_r(&twins->seed) % 40 - 5;
		break;
	case 4:
		twins->retention.max_size.value = 150000 + rand_r(&twins->seed) % 80000;
		break;
	case 5:
		touch(twins);
		break;
	default:
		break;
	}
}

static struct folder_usage prune(struct twins *twins, int which, struct inventory *inventory)
{
	return retention_apply(&twins->retention, inventory, twins->fds[which],
			       twins->now * NS_PER_S, "");
}

static void open_folders(struct twins *twins)
{
	for (int i = 0; i < 2; i++) {
		assert_int_equal(mkdir(i ? "fresh" : "lasting", 0700), 0);
		twins->fds[i] = open(i ? "fresh" : "lasting", O_RDONLY);
	}
	for (int i = 0; i < PROFILES; i++)
		store_next(twins);
}

TEST(what_is_remembered_deletes_what_a_fresh_look_does)
{
	struct twins twins = {
		.retention = {.keep_ns.value = PROFILES * NS_PER_S, .max_size.value = MIB(1)},
		.now = START};
	unsigned renewals = 0, too_old = 0, too_many = 0;

	open_folders(&twins);
	for (int round = 0; round < 300; round++) {
		cleanup(inventory_clear) struct inventory fresh = {};
		struct folder_usage usage, expected;
		size_t uses_left;

		disturb(&twins);
		store_next(&twins);
		uses_left = twins.lasting.uses_left;
		usage = prune(&twins, 0, &twins.lasting);
		expected = prune(&twins, 1, &fresh);
		assert_int_equal(usage.profiles, expected.profiles);
		assert_int_equal(usage.bytes, expected.bytes);
		assert_int_equal(usage.too_old, expected.too_old);
		assert_int_equal(usage.too_many, expected.too_many);
		assert_int_equal(twins.lasting.names, fresh.names);
		renewals += twins.lasting.uses_left < uses_left;
		too_old += usage.too_old;
		too_many += usage.too_many;
	}
	assert_true(renewals > 150 && too_old > 20 && too_many > 20);
	inventory_clear(&twins.lasting);
}

TEST(a_remembered_file_that_has_become_a_link_stays)
{
	struct twins twins = {
		.retention = {.keep_ns.value = PROFILES * NS_PER_S, .max_size.value = MIB(1)},
		.now = START};
	autofree char *oldest =
		stored_name_format(&(struct stored_name){START, .format = &pprof_format});
	struct folder_usage usage;

	open_folders(&twins);
	store(&twins, START, "pprof", true);
	prune(&twins, 0, &twins.lasting);
	remove_as_user(&twins, START);
	assert_int_equal(symlinkat("elsewhere", twins.fds[0], oldest), 0);
	twins.now++;
	usage = prune(&twins, 0, &twins.lasting);
	assert_int_equal(usage.profiles, PROFILES);
	assert_int_equal(usage.too_old, 0);
	assert_int_equal(faccessat(twins.fds[0], oldest, F_OK, AT_SYMLINK_NOFOLLOW), 0);
	inventory_clear(&twins.lasting);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_scratch(what_is_remembered_deletes_what_a_fresh_look_does),
		test_in_scratch(a_remembered_file_that_has_become_a_link_stays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
