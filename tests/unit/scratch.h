/* Runs a test in an empty folder of its own. */
#pragma once

#include <ftw.h>
#include <unistd.h>

#include "base/alloc.h"
#include "unit/unit.h"

#define test_in_scratch(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_remove)

static inline int scratch_enter(void **state)
{
	*state = xasprintf("%s/brood-unit-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int scratch_remove_one(const char *path, const struct stat *status, int type,
				     struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static inline int scratch_remove(void **state)
{
	autofree char *path = *state;

	return chdir("/") ?: nftw(path, scratch_remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static inline char *scratch_read(const char *path)
{
	cleanup(fclosep) FILE *file = fopen(path, "re");
	char *text = NULL;

	assert_non_null(file);
	assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
	return text;
}

static inline void assert_file(const char *path, const char *expected)
{
	autofree char *text = scratch_read(path);

	assert_string_equal(text, expected);
}
