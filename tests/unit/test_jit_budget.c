#include <pthread.h>

#include "base/units.h"
#include "jit/budget.h"
#include "unit/unit.h"

static void *take_and_return(void *unused)
{
	for (int i = 0; i < 2000000; i++)
		if (jit_budget_take(1))
			jit_budget_return(1);
	return unused;
}

/* During a reload, each of two captures has a thread. */
TEST(threads_share_the_budget_for_jit_code)
{
	pthread_t other;

	assert_int_equal(pthread_create(&other, NULL, take_and_return, NULL), 0);
	take_and_return(NULL);
	pthread_join(other, NULL);
	assert_true(jit_budget_take(MIB(128)));
	assert_false(jit_budget_take(1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_the_budget_for_jit_code)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
