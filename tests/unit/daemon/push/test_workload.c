#include "base/alloc.h"
#include "daemon/push/workload.h"
#include "unit/unit.h"

#define LONG "payments-reconciliation-worker-europe-west-primary"

TEST(a_pod_is_named_after_its_workload)
{
	static const struct {
		const char *pod, *workload;
		enum workload_kind kind;
	} cases[] = {
		{"shop-7d4b9c8f6d-x2k4p", "shop", WORKLOAD_DEPLOYMENT},
		{"shop-api-v2-69c8f6d5-bbbbb", "shop-api-v2", WORKLOAD_DEPLOYMENT},
		{"shop-45678945-24567", "shop", WORKLOAD_DEPLOYMENT},
		{"nightly-report-29975040-q7wzc", "nightly-report", WORKLOAD_CRON_JOB},
		{"node-exporter-m5tjh", "node-exporter", WORKLOAD_OTHER},
		{"migrate-db-m5tjh", "migrate-db", WORKLOAD_OTHER},
		{"postgres-12", "postgres", WORKLOAD_OTHER},
		{LONG "-7d4b9c8x2k4p", LONG, WORKLOAD_OTHER},
		{LONG "-bulkjobx2k4p", LONG "-bulkjob", WORKLOAD_OTHER},
		{"debug-shell", "debug-shell", WORKLOAD_OTHER},
		{"x2k4p", "x2k4p", WORKLOAD_OTHER},
		{"-7", "-7", WORKLOAD_OTHER},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		enum workload_kind kind;
		autofree char *workload = workload_of_pod(cases[i].pod, &kind);

		assert_string_equal(workload, cases[i].workload);
		assert_int_equal(kind, cases[i].kind);
	}
}

TEST(connections_and_nameless_jobs_share_a_unit)
{
	static const char *const cases[][2] = {
		{"sshd@3-10.0.0.5:22-10.0.0.9:51234.service", "sshd@.service"},
		{"sshd@3-4097-fe80::1:22-fe80::2:51234.service", "sshd@.service"},
		{"systemd-coredump@0-1234-0.service", "systemd-coredump@.service"},
		{"git@7-8193-1234_77-1000.service", "git@.service"},
		{"git@7-unknown.service", "git@.service"},
		{"run-u42.service", "run.service"},
		{"run-r5f2ab6c1d09e4a7fb3c8d2e1f0a9b8c7.service", "run.service"},
		{"run-p311-i612.service", "run.service"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *unit = workload_of_unit(cases[i][0]);

		assert_string_equal(unit, cases[i][1]);
	}
}

TEST(instances_that_were_named_stay_apart)
{
	static const char *const units[] = {
		"postgresql@15-main.service", "celery@1.service", "celery@1-2.service",
		"run-reports.service",	      "web.service",	  ""};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		autofree char *unit = workload_of_unit(units[i]);

		assert_string_equal(unit, units[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pod_is_named_after_its_workload),
		cmocka_unit_test(connections_and_nameless_jobs_share_a_unit),
		cmocka_unit_test(instances_that_were_named_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
