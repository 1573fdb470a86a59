/* On a map of the kernel's. */
#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "kernel/fifo_map.h"
#include "unit/unit.h"

#define ROOM 5

static int create_map(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);

	if (geteuid() != 0)
		skip();
	return bpf_map_create(BPF_MAP_TYPE_HASH, NULL, sizeof(uint64_t), sizeof(int), ROOM,
			      &options);
}

/* 0 if it has none. */
static int value_of(const struct fifo_map *map, uint64_t key)
{
	int value = 0;

	bpf_map_lookup_elem(map->fd, &key, &value);
	return value;
}

TEST(it_holds_exactly_the_newest_keys)
{
	autoclose int fd = create_map();
	cleanup(fifo_map_clear) struct fifo_map map = {.fd = fd};

	for (int newest = 1; newest <= 3 * ROOM; newest++) {
		assert_int_equal(fifo_map_add(&map, newest, &newest), 0);
		for (int key = 1; key <= newest; key++)
			assert_int_equal(value_of(&map, key), key > newest - ROOM ? key : 0);
	}
}

TEST(a_key_that_is_there_evicts_nothing)
{
	autoclose int fd = create_map();
	cleanup(fifo_map_clear) struct fifo_map map = {.fd = fd};

	for (int key = 1; key <= ROOM; key++)
		assert_int_equal(fifo_map_set(&map, key, &key), 0);
	assert_int_equal(fifo_map_add(&map, 2, &(int){20}), -EEXIST);
	assert_int_equal(fifo_map_set(&map, 3, &(int){30}), 0);
	for (int key = 1; key <= ROOM; key++)
		assert_int_equal(value_of(&map, key), key == 3 ? 30 : key);
	assert_int_equal(map.keys.count, ROOM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_holds_exactly_the_newest_keys),
		cmocka_unit_test(a_key_that_is_there_evicts_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
