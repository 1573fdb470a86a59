#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/helper.h"
#include "base/units.h"
#include "native/symbols/confine.h"
#include "unit/unit.h"

typedef bool step(void);

static int confined_job(struct cursor request, struct message *reply)
{
	step *run;
	bool answer;

	(void)reply;
	message_take(&request, run);
	confine_begin();
	answer = run();
	confine_end();
	return answer;
}

static int run_confined(struct helper **helper, step *run)
{
	autoarray struct message reply = {};

	return helper_run(helper, 0, confined_job, message_of(run), &reply);
}

static bool can_open(void)
{
	return open("/", O_RDONLY) >= 0;
}

static bool can_allocate(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	       MAP_FAILED;
}

static bool can_allocate_some(void)
{
	return can_allocate(MIB(64));
}

static bool can_allocate_much(void)
{
	return can_allocate(MIB(1024));
}

static bool survives_interrupt(void)
{
	return raise(SIGINT) == 0;
}

/* Brings forward the timer that is running, if there is one, and waits for it. */
static bool runs_out_of_time(void)
{
	struct itimerval timer;

	getitimer(ITIMER_PROF, &timer);
	if (!timer.it_value.tv_sec)
		return false;
	setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 1}, NULL);
	while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) < 2 * NS_PER_S)
		;
	return true;
}

TEST(the_helper_has_limits)
{
	cleanup(helper_endp) struct helper *helper = helper_take_fresh();

	assert_int_equal(run_confined(&helper, can_open), false);
	assert_int_equal(run_confined(&helper, can_allocate_some), true);
	assert_int_equal(run_confined(&helper, can_allocate_much), false);
	assert_int_equal(run_confined(&helper, survives_interrupt), true);
}

TEST(a_job_that_takes_too_long_costs_only_itself)
{
	cleanup(helper_endp) struct helper *helper = helper_take_fresh();

	assert_int_equal(run_confined(&helper, runs_out_of_time), -ECANCELED);
	assert_null(helper);
	helper = helper_take_fresh();
	assert_int_equal(run_confined(&helper, can_allocate_some), true);
}

TEST(no_process_is_left)
{
	assert_true(helpers_stop());
	assert_int_equal(wait(NULL), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_helper_has_limits),
		cmocka_unit_test(a_job_that_takes_too_long_costs_only_itself),
		cmocka_unit_test(no_process_is_left),
	};

	return helpers_start() < 0 ?: cmocka_run_group_tests(tests, NULL, NULL);
}
