#include "base/interner.h"
#include "unit/unit.h"

TEST(keys_are_numbered_in_order_and_once)
{
	cleanup(interner_clear) struct interner interner = {};

	assert_int_equal(interner_add(&interner, "ab", 2), 0);
	assert_int_equal(interner_add(&interner, "ab", 3), 1);
	assert_int_equal(interner_add(&interner, NULL, 0), 2);
	assert_int_equal(interner_add(&interner, "abc", 2), 0);
	assert_int_equal(interner_add(&interner, "", 0), 2);
	assert_int_equal(interner_count(&interner), 3);
}

TEST(finding_adds_nothing)
{
	cleanup(interner_clear) struct interner interner = {};
	uint32_t id = 7;

	assert_false(interner_find(&interner, "a", 1, &id));
	assert_int_equal(id, 7);
	assert_int_equal(interner_add(&interner, "b", 1), 0);
	assert_true(interner_find(&interner, "b", 1, &id));
	assert_int_equal(id, 0);
}

TEST(keys_are_aligned_terminated_and_never_moved)
{
	cleanup(interner_clear) struct interner interner = {};
	size_t size;
	const char *first = interner_get(&interner, interner_add(&interner, "abcd", 3), &size);

	for (uint64_t key = 1; key < 10000; key++)
		assert_int_equal(interner_add(&interner, &key, sizeof(key)), key);
	for (uint32_t id = 1; id < 10000; id++)
		assert_int_equal(*(const uint64_t *)interner_get(&interner, id, NULL), id);
	assert_ptr_equal(interner_get(&interner, 0, NULL), first);
	assert_string_equal(first, "abc");
	assert_int_equal(size, 3);
}

static void negate(const void *context __attribute__((unused)), void *key, size_t size)
{
	assert_int_equal(size, sizeof(int64_t));
	*(int64_t *)key *= -1;
}

/* So many that some have the same hash. */
TEST(all_keys_of_another_are_found_at_once)
{
	enum {
		COUNT = 300001
	};
	cleanup(interner_clear) struct interner interner = {}, from = {};
	autofree uint32_t *found = xcalloc(COUNT, sizeof(*found));

	for (int64_t key = 0; key < COUNT; key++)
		assert_int_equal(interner_append(&from, &key, sizeof(key)), key);
	found[0] = 7;
	interner_find_all(&interner, &from, NULL, NULL, found);
	assert_int_equal(found[0], 0);

	for (int64_t key = 0; key < COUNT; key += 2)
		interner_add(&interner, &(int64_t){-key}, sizeof(key));
	interner_find_all(&interner, &from, negate, NULL, found);
	for (uint32_t id = 0; id < COUNT; id++)
		assert_int_equal(found[id], id % 2 ? 0 : id / 2 + 1);
}

TEST(a_cleared_one_starts_again)
{
	cleanup(interner_clear) struct interner interner = {};

	interner_add(&interner, "a", 1);
	assert_true(interner.bytes > 0);
	interner_clear(&interner);
	assert_int_equal(interner.bytes, 0);
	assert_int_equal(interner_add(&interner, "b", 1), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_are_numbered_in_order_and_once),
		cmocka_unit_test(finding_adds_nothing),
		cmocka_unit_test(keys_are_aligned_terminated_and_never_moved),
		cmocka_unit_test(all_keys_of_another_are_found_at_once),
		cmocka_unit_test(a_cleared_one_starts_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
