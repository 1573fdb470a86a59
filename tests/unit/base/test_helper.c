#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/held.h"
#include "base/units.h"
#include "unit/unit.h"

/* Shared with the helpers. */
static struct {
	_Atomic bool may_go_on;
	_Atomic int opened;
} * shared;

static int echo_job(struct cursor request, struct message *reply)
{
	message_add_bytes(reply, request.next, request.left);
	return getpid();
}

static int open_job(struct cursor request, struct message *reply)
{
	struct held_fd file = held_fd_of(open(message_take_string(&request), O_RDONLY));

	helper_hand_over(file.fd);
	message_add(reply, file);
	return 0;
}

static int is_open_job(struct cursor request, struct message *reply)
{
	int fd;

	(void)reply;
	return message_take(&request, fd) && fcntl(fd, F_GETFD) >= 0;
}

static bool is_open(int fd)
{
	return helper_call_into(is_open_job, message_of(fd), NULL, 0);
}

/* Opens a file, and then sleeps until it gets SIGUSR1 unless it may go on. */
static int waiting_job(struct cursor request, struct message *reply)
{
	stall_key key;
	sigset_t wake;

	(void)reply;
	if (!message_take(&request, key) || !stall_enter(key))
		return -ENOENT;
	if (shared->may_go_on)
		return 0;
	shared->opened = open("/dev/null", O_RDONLY);
	helper_hand_over(shared->opened);
	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	return sigwaitinfo(&wake, NULL);
}

static int wait_for(stall_key key)
{
	return helper_call_into(waiting_job, message_of(key), NULL, 0);
}

static int busy_job(struct cursor request, struct message *reply)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + 700 * NS_PER_MS;

	while (clock_ns(CLOCK_MONOTONIC) < end)
		;
	return echo_job(request, reply);
}

static int dying_job(struct cursor request, struct message *reply)
{
	(void)request, (void)reply;
	return kill(getpid(), SIGKILL);
}

TEST(a_job_runs_in_another_process_whatever_its_size)
{
	autoarray struct message request = {}, reply = {};
	int pid;

	for (uint32_t i = 0; i < MIB(1); i++)
		message_add(&request, i);
	pid = helper_call(echo_job, message_cursor(&request), &reply);
	assert_true(pid > 0 && pid != getpid());
	assert_int_equal(reply.count, request.count);
	assert_memory_equal(reply.items, request.items, reply.count);
}

TEST(a_helper_that_is_busy_for_long_is_waited_for)
{
	uint64_t stalls = stall_count();

	assert_true(helper_call_into(busy_job, cursor_of(NULL, 0), NULL, 0) > 0);
	assert_int_equal(stall_count(), stalls);
}

static struct held_fd open_own_program(void)
{
	autoarray struct message request = {};
	struct held_fd file;

	message_add_string(&request, "/proc/self/exe");
	assert_int_equal(helper_call_into(open_job, message_cursor(&request), &file, sizeof(file)),
			 0);
	assert_true(is_open(file.fd));
	return file;
}

TEST(a_held_file_outlives_its_helper_until_it_is_swept)
{
	struct held_fd file = open_own_program();
	char magic[4];
	int fd;

	assert_int_equal(helper_call_into(dying_job, cursor_of(NULL, 0), NULL, 0), -ECANCELED);
	assert_int_equal(held_read(file, magic, 3, 1, NULL), 3);
	assert_memory_equal(magic, "ELF", 3);

	fd = file.fd;
	held_close(&file);
	assert_true(is_open(fd));
	held_sweep();
	assert_false(is_open(fd));
}

TEST(a_file_is_closed_though_the_idle_helper_was_killed)
{
	struct held_fd file = open_own_program();
	pid_t idle = helper_call_into(echo_job, cursor_of(NULL, 0), NULL, 0);
	int fd = file.fd;

	assert_true(idle > 0);
	kill(idle, SIGKILL);
	held_close(&file);
	held_sweep();
	assert_false(is_open(fd));
}

TEST(what_has_stalled_is_refused_until_it_answers)
{
	struct helper *helper = helper_take();
	autoarray struct message reply = {};
	pid_t pid = helper_run(&helper, 0, echo_job, cursor_of(NULL, 0), &reply);
	unsigned recoveries = stall_recoveries();
	stall_key key = 7;

	assert_int_equal(helper_run(&helper, 0, waiting_job, message_of(key), &reply), -ETIMEDOUT);
	assert_null(helper);
	shared->may_go_on = true;
	assert_int_equal(wait_for(key), -ETIMEDOUT);
	assert_int_equal(wait_for(key + 1), 0);
	assert_true(is_open(shared->opened));
	assert_int_equal(stall_recoveries(), recoveries);

	kill(pid, SIGUSR1);
	while (stall_recoveries() == recoveries)
		usleep(1000);
	assert_false(is_open(shared->opened));
	assert_int_equal(wait_for(key), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_runs_in_another_process_whatever_its_size),
		cmocka_unit_test(a_helper_that_is_busy_for_long_is_waited_for),
		cmocka_unit_test(a_held_file_outlives_its_helper_until_it_is_swept),
		cmocka_unit_test(a_file_is_closed_though_the_idle_helper_was_killed),
		cmocka_unit_test(what_has_stalled_is_refused_until_it_answers),
	};

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	return helpers_start() < 0 ?: cmocka_run_group_tests(tests, NULL, NULL);
}
