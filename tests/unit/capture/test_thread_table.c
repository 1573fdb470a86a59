#include "base/units.h"
#include "capture/thread_table.h"
#include "unit/unit.h"

#define SWEEP_SECONDS 5

struct stage {
	struct thread_table *table;
	struct profile *profile;
	const char *name; /* what Python now calls the one thread */
	unsigned readings;
};

static struct stage stage_new(bool sees_waits)
{
	return (struct stage){thread_table_new(sees_waits), profile_new(&(struct profile_info){}),
			      .name = "pool-1"};
}

static void stage_clear(struct stage *stage)
{
	thread_table_free(stage->table);
	profile_free(stage->profile);
}

static void read_wanted_name(struct stage *stage, uint64_t second)
{
	autoarray thread_name_list threads = {};
	struct sampled_process *process = thread_table_take_wanted(stage->table, &threads);

	if (!process)
		return;
	free(TAKE(threads.items->name, xstrdup(stage->name)));
	threads.items->sure = true;
	thread_table_named(stage->table, process, &threads, second * NS_PER_S);
	stage->readings++;
}

static labels_id sample(struct stage *stage, uint64_t started, uint64_t second)
{
	struct sample_record record = {.head = {.tid = 7, .time = second * NS_PER_S},
				       .flags = SAMPLE_INTERPRETER,
				       .started_at = started * NS_PER_S};
	struct label_pair comm =
		TEXT_LABEL(LABEL_THREAD, profile_add_string(stage->profile, "python"));
	labels_id labels;

	/* There is no interpreter's file to attach to. */
	thread_table_sampled(stage->table, stage->profile, &(struct process){}, &record);
	thread_table_next(stage->table, NULL)->instance.runtime = runtimes[RUNTIME_CPYTHON];
	record.thread_state = record.thread_ident = 1;
	thread_table_sampled(stage->table, stage->profile, &(struct process){}, &record);

	labels = profile_add_labels(stage->profile, &(struct labels){&comm, 1});
	thread_table_labelled(stage->table, &record.head, labels);
	read_wanted_name(stage, second);
	return labels;
}

static void pass(struct stage *stage, uint64_t from, uint64_t seconds)
{
	for (uint64_t now = from + SWEEP_SECONDS; now <= from + seconds; now += SWEEP_SECONDS) {
		thread_table_sweep(stage->table, stage->profile, now * NS_PER_S);
		read_wanted_name(stage, now);
	}
}

static void assert_name(const struct stage *stage, labels_id labels, const char *name)
{
	assert_string_equal(profile_label_text(stage->profile, labels, LABEL_THREAD), name);
}

TEST(an_old_thread_that_is_seldom_sampled_is_read_twice_a_minute)
{
	cleanup(stage_clear) struct stage stage = stage_new(false);
	labels_id labels = 0;

	for (uint64_t second = 1000; second < 1600; second += 10) {
		labels = sample(&stage, 0, second);
		pass(&stage, second, 10);
	}
	assert_in_range(stage.readings, 20, 24);

	stage.name = "renamed";
	sample(&stage, 0, 1600);
	pass(&stage, 1600, 30);
	thread_table_end_profile(stage.table, stage.profile);
	assert_name(&stage, labels, "renamed");
}

TEST(a_thread_that_is_named_after_each_job_has_each_name)
{
	cleanup(stage_clear) struct stage stage = stage_new(false);
	static const char *const jobs[] = {"import", "export", "mail", "index", "prune"};

	for (size_t job = 0; job < ARRAY_SIZE(jobs); job++) {
		labels_id labels;

		stage.name = jobs[job];
		labels = sample(&stage, 0, 1000 + 20 * job);
		pass(&stage, 1000 + 20 * job, 20);
		assert_name(&stage, labels, jobs[job]);
	}
}

static bool is_kept(bool sees_waits, uint64_t age, uint64_t quiet)
{
	cleanup(stage_clear) struct stage stage = stage_new(sees_waits);

	sample(&stage, 0, age);
	pass(&stage, age, quiet);
	return thread_table_next(stage.table, NULL);
}

TEST(a_quiet_thread_is_kept_as_long_as_it_had_lived_up_to_five_minutes)
{
	assert_false(is_kept(false, 1, 10));
	assert_true(is_kept(false, 60, 55));
	assert_false(is_kept(false, 60, 65));
	assert_false(is_kept(false, 9000, 305));
	assert_false(is_kept(true, 9000, 10));
}

TEST(a_thread_that_gets_anothers_id_has_a_name_of_its_own)
{
	cleanup(stage_clear) struct stage stage = stage_new(false);
	labels_id first = sample(&stage, 0, 1000), second;

	stage.name = "pool-2";
	second = sample(&stage, 1001, 1002);
	thread_table_end_profile(stage.table, stage.profile);
	assert_name(&stage, first, "pool-1");
	assert_name(&stage, second, "pool-2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_old_thread_that_is_seldom_sampled_is_read_twice_a_minute),
		cmocka_unit_test(a_thread_that_is_named_after_each_job_has_each_name),
		cmocka_unit_test(a_quiet_thread_is_kept_as_long_as_it_had_lived_up_to_five_minutes),
		cmocka_unit_test(a_thread_that_gets_anothers_id_has_a_name_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
