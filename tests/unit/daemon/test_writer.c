#include <errno.h>
#include <fcntl.h>
#include <glob.h>

#include "base/units.h"
#include "daemon/writer.h"
#include "unit/scratch.h"
#include "unit/sketch.h"

#define START_NS (1700000000 * NS_PER_S)
#define FIRST "brood-20231114T221320Z"
#define SECOND "brood-20231114T221420Z"

#define KILL "out/memory/oom-20231114T221420Z"

#define autosettings cleanup(daemon_settings_unrefp) struct daemon_settings

static struct daemon_settings *settings_new(void)
{
	struct daemon_settings *settings = daemon_settings_new();

	array_push(&settings->other_formats, &folded_format);
	settings->retention.keep_ns.value = UINT64_MAX;
	settings->metrics_file = "metrics";
	return settings;
}

static struct folder *folder_at(const char *path)
{
	struct folder *folder;

	assert_int_equal(folder_open(path, &folder), 0);
	return folder;
}

static struct writer *start(struct daemon_settings *settings, const char *path)
{
	static struct overhead_counts overhead;
	struct folders folders = {.main = folder_at(path)};
	struct writer *writer;

	if (settings->session.sampling.memory)
		assert_int_equal(subfolder_open("out/memory", &folders.memory), 0);
	assert_int_equal(writer_start(&overhead, &writer), 0);
	writer_configure(writer, settings, folders);
	return writer;
}

static struct batch *batch_of(const char *mode, uint64_t minute, uint64_t samples)
{
	struct batch *batch =
		batch_new(minute + 1, &(struct profile_info){
					      .measure = measure_of_mode(mode),
					      .period = 1000,
					      .start_ns = START_NS + minute * 60 * NS_PER_S,
				      });

	sketch_add(batch->profile, "web", samples, "p:main:a.py:1");
	return batch;
}

static void add(struct writer *writer, uint64_t minute, uint64_t samples)
{
	writer_add(writer, batch_of("cpu", minute, samples));
}

static void add_with_memory(struct writer *writer, uint64_t minute, uint64_t pages)
{
	struct batch *batch = batch_of("cpu", minute, 3);

	batch->memory = batch_of("memory", minute, pages);
	profile_edit_info(batch->memory->profile)->accounted_bytes = pages * 1000;
	writer_add(writer, batch);
}

static void add_kill(struct writer *writer, uint64_t minute, uint32_t pid)
{
	struct batch *batch = batch_of("memory", minute, pid);

	batch->killed_pid = pid;
	writer_add(writer, batch);
}

static void assert_metric(const char *name_and_value)
{
	autofree char *text = scratch_read("metrics");
	autofree char *line = xasprintf("\nbrood_%s\n", name_and_value);

	assert_non_null(strstr(text, line));
}

TEST(each_batch_is_stored_in_every_format_and_counted)
{
	autosettings *settings = settings_new();
	struct writer *writer = start(settings, "out");
	char latest[64] = "";

	add(writer, 0, 3);
	add(writer, 1, 4);
	add(writer, 1, 5);
	assert_int_equal(writer_finish(writer), 0);

	assert_file("out/" FIRST ".folded", "web;main (a.py:1) 3\n");
	assert_file("out/" SECOND ".folded", "web;main (a.py:1) 4\n");
	assert_file("out/" SECOND "-1.folded", "web;main (a.py:1) 5\n");
	assert_true(readlink("out/latest.pb.gz", latest, sizeof(latest) - 1) > 0);
	assert_string_equal(latest, SECOND "-1.pb.gz");
	assert_metric("samples_total 12");
	assert_metric("stored_profiles 3");
}

TEST(a_reload_applies_to_the_batches_after_it)
{
	autosettings *old = settings_new();
	autosettings *new = settings_new();
	struct writer *writer = start(old, "old");

	new->session.filter.no_lines = true;
	add(writer, 0, 3);
	writer_note_refused_reload(writer);
	writer_configure(writer, new, (struct folders){.main = folder_at("new")});
	add(writer, 1, 4);
	assert_int_equal(writer_finish(writer), 0);

	assert_file("old/" FIRST ".folded", "web;main (a.py:1) 3\n");
	assert_file("new/" SECOND ".folded", "web;main (a.py) 4\n");
	assert_metric("last_reload_successful 1");
}

TEST(old_profiles_are_deleted_but_never_the_latest)
{
	autosettings *settings = settings_new();
	struct writer *writer;

	settings->retention.keep_ns.value = NS_PER_S;
	writer = start(settings, "out");
	add(writer, 0, 3);
	add(writer, 1, 4);
	assert_int_equal(writer_finish(writer), 0);

	assert_int_equal(access("out/" FIRST ".pb.gz", F_OK), -1);
	assert_int_equal(access("out/" FIRST ".folded", F_OK), -1);
	assert_file("out/" SECOND ".folded", "web;main (a.py:1) 4\n");
}

TEST(a_profile_that_cannot_be_stored_is_a_failure)
{
	autosettings *settings = settings_new();
	struct writer *writer = start(settings, "parent/out");

	assert_int_equal(symlink("/dev/null", "blocked"), 0);
	assert_int_equal(renameat2(AT_FDCWD, "blocked", AT_FDCWD, "parent", RENAME_EXCHANGE), 0);
	add(writer, 0, 3);
	assert_int_equal(writer_finish(writer), -EIO);
	assert_metric("waiting_profiles 1");
	assert_metric("profiles_written_total 0");
}

TEST(memory_and_oom_kills_go_to_the_subfolder)
{
	autosettings *settings = settings_new();
	struct writer *writer;
	char latest[64] = "";

	settings->session.sampling.memory = true;
	writer = start(settings, "out");
	add_with_memory(writer, 0, 5);
	add_kill(writer, 1, 41);
	add_kill(writer, 1, 42);
	add_kill(writer, 1, 42);
	assert_int_equal(writer_finish(writer), 0);

	assert_file("out/" FIRST ".folded", "web;main (a.py:1) 3\n");
	assert_file("out/memory/" FIRST ".folded", "web;main (a.py:1) 5000\n");
	assert_file(KILL "-41.folded", "web;main (a.py:1) 41000\n");
	assert_file(KILL "-42-1.folded", "web;main (a.py:1) 42000\n");
	assert_true(readlink("out/memory/latest.pb.gz", latest, sizeof(latest) - 1) > 0);
	assert_string_equal(latest, FIRST ".pb.gz");
	assert_metric("samples_total 3");
	assert_metric("accounted_memory_bytes 5000");
	assert_metric("oom_kills_total 3");
	assert_metric("stored_profiles 5");
}

static size_t size_of_files(const char *pattern)
{
	glob_t found;
	size_t size = 0;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct stat status;

		assert_int_equal(stat(found.gl_pathv[i], &status), 0);
		size += status.st_size;
	}
	globfree(&found);
	return size;
}

TEST(the_folders_share_the_size_limit_however_many_kills_there_are)
{
	autosettings *settings = settings_new();
	struct writer *writer;

	settings->session.sampling.memory = true;
	settings->retention.max_size.value = 4000;
	writer = start(settings, "out");
	for (uint64_t minute = 0; minute < 12; minute++) {
		add_with_memory(writer, minute, 5);
		add_kill(writer, minute, 41);
		add_kill(writer, minute, 42);
	}
	assert_int_equal(writer_finish(writer), 0);

	assert_in_range(size_of_files("out/brood-*"), 1500, 2500);
	assert_in_range(size_of_files("out/brood-*") + size_of_files("out/memory/[bo]*"), 3000,
			4000);
	assert_int_equal(access(KILL "-41.pb.gz", F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_scratch(each_batch_is_stored_in_every_format_and_counted),
		test_in_scratch(a_reload_applies_to_the_batches_after_it),
		test_in_scratch(old_profiles_are_deleted_but_never_the_latest),
		test_in_scratch(a_profile_that_cannot_be_stored_is_a_failure),
		test_in_scratch(memory_and_oom_kills_go_to_the_subfolder),
		test_in_scratch(the_folders_share_the_size_limit_however_many_kills_there_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
