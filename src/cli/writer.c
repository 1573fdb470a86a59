#include "cli/writer.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/jobs.h"
#include "daemon/metrics.h"
#include "daemon/push/push.h"
#include "output/summary.h"

#define MAX_WAITING 4
#define MAX_BACKLOG MIB(64)
#define RETRY_EVERY_NS NS_PER_S

/* All but `jobs` belongs to the writer's thread. */
struct writer {
	pthread_t thread;
	struct jobs *jobs;

	struct config *config;
	struct folder *folder;
	struct symbolizer *symbolizer;
	struct backlog *backlog;
	struct metrics metrics;
	struct push *push;

	/* A trouble is told when it starts, not for as long as it lasts. */
	bool folder_fails, backlog_overflows, metrics_fail, ring_overflows, ring_is_crowded;
};

/* At the start, and after each reload. */
static void config_changed(struct writer *writer)
{
	writer->metrics.reload_failed = false;
	folder_restore(writer->folder);
	push_configure(writer->push, &config_options(writer->config)->push,
		       folder_path(writer->folder));
}

static void shut_down(struct writer *writer)
{
	symbolizer_free(writer->symbolizer);
	backlog_free(writer->backlog);
	folder_close(writer->folder);
	config_unref(writer->config);
}

static bool begins(bool *trouble, bool present)
{
	return !TAKE(*trouble, present) && present;
}

static int store_profile(struct writer *writer, const struct rendering *rendering)
{
	struct stored_name name;
	int r = folder_find_name(writer->folder, rendering, &name);

	if (r < 0)
		return r;
	push_prepare(writer->push, &name);
	r = folder_add(writer->folder, &name, rendering);
	if (r < 0) {
		push_cancel(writer->push);
		return r;
	}
	push_commit(writer->push);
	writer->metrics.profiles_written++;
	writer->metrics.last_write_ns = clock_ns(CLOCK_REALTIME);
	log_debug("wrote %s", folder_latest(writer->folder));
	return 0;
}

static int store_backlog(struct writer *writer)
{
	for (const struct rendering *oldest; (oldest = backlog_oldest(writer->backlog));) {
		int r = store_profile(writer, oldest);

		if (r < 0)
			return r;
		backlog_remove_oldest(writer->backlog);
	}
	return 0;
}

static void store(struct writer *writer, bool last_chance)
{
	const char *path = folder_path(writer->folder);
	int r;

	/* Only as a last resort: a folder that has vanished may be about to be put back. */
	if (last_chance || backlog_is_over_limit(writer->backlog))
		folder_restore(writer->folder);
	r = store_backlog(writer);

	if (r == 0 && writer->folder_fails)
		log_info("%s can be written again, and the profiles that waited are there", path);
	if (begins(&writer->folder_fails, r < 0))
		log_warning("cannot write to %s: %s. Profiles wait in memory until that is mended",
			    path, folder_strerror(r));
	if (r < 0 && backlog_is_over_limit(writer->backlog) &&
	    begins(&writer->backlog_overflows, true))
		log_warning("%zu MiB of profiles are waiting for %s. The oldest will be dropped",
			    MAX_BACKLOG >> 20, path);
	writer->backlog_overflows &= r < 0;
	writer->metrics.write_failures += r < 0;
	backlog_trim(writer->backlog);
}

static void warn_of_falling_behind(struct writer *writer, const uint64_t *losses)
{
	enum loss worst = losses[LOSS_RING_FULL] ? LOSS_RING_FULL : LOSS_NATIVE_SHED;
	autofree char *text = loss_describe(worst, losses[worst]);
	bool overflows = begins(&writer->ring_overflows, losses[LOSS_RING_FULL]);

	if (begins(&writer->ring_is_crowded, losses[worst]) || overflows)
		log_warning("%s. If that goes on, lower --frequency", text);
}

static void take_batch(struct writer *writer, const struct batch *batch)
{
	const struct options *options = config_options(writer->config);
	struct frame_filter filter = options_for_capture(options).filter;
	cleanup(profile_freep) struct profile *profile =
		batch_finish(batch, writer->symbolizer, &filter);
	autofree char *coverage = summary_coverage(profile);

	warn_of_falling_behind(writer, profile_info(profile)->losses);
	log_debug("%s", coverage);
	metrics_count(&writer->metrics, profile);
	backlog_add(writer->backlog, profile, &options->other_formats, &options->format_options);
}

static void take_config(struct writer *writer, const struct job *job)
{
	config_unref(TAKE(writer->config, job->config));
	if (job->folder)
		folder_close(TAKE(writer->folder, job->folder));
	config_changed(writer);
}

static void write_metrics(struct writer *writer)
{
	const char *path = config_options(writer->config)->metrics_file;
	int r = path ? metrics_write(&writer->metrics, path) : 0;

	if (begins(&writer->metrics_fail, r < 0))
		log_warning("cannot write %s: %s", path, strerror(-r));
}

static void keep_house(struct writer *writer)
{
	/* What a profile has freed lies between lasting things, where glibc would keep it. */
	malloc_trim(0);
	writer->metrics.stored =
		folder_prune(writer->folder, &config_options(writer->config)->retention);
	writer->metrics.backlog = backlog_state(writer->backlog);
	push_count(writer->push, &writer->metrics.push);
	write_metrics(writer);
}

/* Returns non-null if every batch was stored. */
static void *work(void *context)
{
	struct writer *writer = context;
	struct backlog_state left;
	struct job job;

	writer->push = push_new();
	config_changed(writer);
	keep_house(writer);
	do {
		job = jobs_take(writer->jobs, writer->folder_fails ? RETRY_EVERY_NS : 0);
		if (job.kind == JOB_BATCH)
			take_batch(writer, job.batch);
		else if (job.kind == JOB_RELOAD)
			take_config(writer, &job);
		else if (job.kind == JOB_REFUSED_RELOAD)
			writer->metrics.reload_failed = true;
		batch_free(job.batch);
		store(writer, job.kind == JOB_FINISH);
		keep_house(writer);
	} while (job.kind != JOB_FINISH);
	push_finish(writer->push, &writer->metrics.push);
	write_metrics(writer);

	left = backlog_state(writer->backlog);
	if (left.profiles) {
		autofree char *lost = text_counted(left.profiles, "{profile is|profiles are} lost");

		log_error("%s, since %s still cannot be written", lost,
			  folder_path(writer->folder));
	}
	shut_down(writer);
	return left.profiles || left.dropped_samples ? NULL : writer;
}

int writer_start(struct config *config, struct folder *folder,
		 const struct overhead_counts *overhead, struct writer **ret)
{
	autofree struct writer *writer = xnew(struct writer);
	int error;

	writer->jobs = jobs_new();
	writer->config = config_ref(config);
	writer->folder = folder;
	writer->metrics.overhead = overhead;
	writer->symbolizer = symbolizer_new();
	writer->backlog = backlog_new(MAX_BACKLOG);
	error = pthread_create(&writer->thread, NULL, work, writer);
	if (error) {
		shut_down(writer);
		jobs_free(writer->jobs);
		return -error;
	}
	*ret = TAKE_PTR(writer);
	return 0;
}

bool writer_has_room(struct writer *writer)
{
	return jobs_count(writer->jobs) < MAX_WAITING;
}

void writer_add(struct writer *writer, struct batch *batch)
{
	jobs_add(writer->jobs, (struct job){JOB_BATCH, .batch = batch});
}

void writer_reload(struct writer *writer, struct config *config, struct folder *folder)
{
	jobs_add(writer->jobs,
		 (struct job){JOB_RELOAD, .config = config_ref(config), .folder = folder});
}

void writer_note_refused_reload(struct writer *writer)
{
	jobs_add(writer->jobs, (struct job){.kind = JOB_REFUSED_RELOAD});
}

bool writer_finish(struct writer *writer)
{
	void *all_stored;

	jobs_add(writer->jobs, (struct job){.kind = JOB_FINISH});
	pthread_join(writer->thread, &all_stored);
	jobs_free(writer->jobs);
	free(writer);
	return all_stored;
}
