#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/units.h"
#include "symbolize/confine.h"
#include "unit/unit.h"

struct script {
	bool (*const *steps)(void);
	int answers[4];
};

static void run(void *context, size_t task, FILE *out)
{
	fputc(((struct script *)context)->steps[task]() ? 'y' : 'n', out);
}

static void collect(void *context, size_t task, struct cursor output)
{
	((struct script *)context)->answers[task] = output.left == 1 ? output.next[0] : -1;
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

TEST(the_child_has_limits)
{
	bool (*const steps[])(void) = {can_open, can_allocate_some, can_allocate_much,
				       survives_interrupt};
	struct script script = {.steps = steps};
	size_t next = 0;

	assert_int_equal(confine_run(&(struct confined_tasks){run, collect, &script, 4}, &next), 0);
	assert_int_equal(next, 4);
	assert_memory_equal(script.answers, ((int[]){'n', 'y', 'n', 'y'}), sizeof(script.answers));
}

TEST(a_task_that_takes_too_long_costs_only_itself)
{
	bool (*const steps[])(void) = {can_allocate_some, runs_out_of_time, can_allocate_some};
	struct script script = {.steps = steps};
	struct confined_tasks tasks = {run, collect, &script, 3};
	size_t next = 0;

	assert_int_equal(confine_run(&tasks, &next), -ECANCELED);
	assert_int_equal(next++, 1);
	assert_int_equal(confine_run(&tasks, &next), 0);
	assert_memory_equal(script.answers, ((int[]){'y', 0, 'y', 0}), sizeof(script.answers));
	assert_int_equal(wait(NULL), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_child_has_limits),
		cmocka_unit_test(a_task_that_takes_too_long_costs_only_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
