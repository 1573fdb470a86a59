/* The whole daemon, on real BPF and so as root. It samples one child of this program. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/helper.h"
#include "base/units.h"
#include "daemon/daemon.h"
#include "output/read.h"
#include "unit/scratch.h"

#define autosettings cleanup(daemon_settings_unrefp) struct daemon_settings

static pid_t spinner;

static int set_up(void **state __attribute__((unused)))
{
	spinner = fork();
	if (spinner)
		return spinner < 0 || helpers_start() < 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		;
}

static int tear_down(void **state __attribute__((unused)))
{
	return !helpers_stop() || kill(spinner, SIGKILL) < 0 || waitpid(spinner, NULL, 0) < 0;
}

static struct daemon_settings *settings_new(const char *folder, uint64_t frequency)
{
	struct daemon_settings *settings = daemon_settings_new();

	array_push(&settings->session.selection.pids, spinner);
	settings->session.sampling.frequency = frequency;
	settings->session.sampling.duration_ns = 3 * NS_PER_S;
	settings->session_key = folder;
	settings->output_dir = folder;
	settings->metrics_file = "metrics";
	return settings;
}

static int load_same(void *settings, struct daemon_settings **ret)
{
	if (!settings)
		return -EINVAL;
	*ret = daemon_settings_ref(settings);
	return 0;
}

/* A hang-up is waiting when the daemon starts. With no new settings, the reload is refused. */
static int run_and_reload(struct daemon_settings *settings, struct daemon_settings *new)
{
	sigset_t hang_up;

	sigemptyset(&hang_up);
	sigaddset(&hang_up, SIGHUP);
	sigprocmask(SIG_BLOCK, &hang_up, NULL);
	raise(SIGHUP);
	return daemon_run(settings, load_same, new);
}

/* Returns the number of samples, all of which must be the spinner's. */
static uint64_t check_latest(const char *folder, uint64_t period_ms)
{
	autofree char *path = xasprintf("%s/latest.pb.gz", folder), *why = NULL;
	cleanup(profile_freep) struct profile *profile = NULL;

	assert_int_equal(profile_read(path, NULL, &profile, &why), 0);
	assert_int_equal(profile_info(profile)->period, period_ms * NS_PER_MS);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		assert_int_equal(profile_label_number(profile, profile_sample(profile, i)->labels,
						      LABEL_PID),
				 spinner);
	return profile_total_count(profile);
}

TEST(a_reload_goes_on_at_the_new_rate_in_the_new_folder)
{
	autosettings *old = settings_new("old", 50);
	autosettings *new = settings_new("new", 100);

	assert_int_equal(run_and_reload(old, new), 0);
	assert_true(check_latest("old", 20) + check_latest("new", 10) > 0);
}

TEST(after_a_refused_reload_the_old_settings_stay)
{
	autosettings *settings = settings_new("old", 50);
	autofree char *metrics = NULL, *samples = NULL;
	uint64_t count;

	assert_int_equal(run_and_reload(settings, NULL), 0);
	count = check_latest("old", 20);
	assert_true(count > 0);
	metrics = scratch_read("metrics");
	samples = xasprintf("\nbrood_samples_total %lu\n", count);
	assert_non_null(strstr(metrics, samples));
	assert_non_null(strstr(metrics, "\nbrood_last_reload_successful 0\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_scratch(a_reload_goes_on_at_the_new_rate_in_the_new_folder),
		test_in_scratch(after_a_refused_reload_the_old_settings_stay),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
