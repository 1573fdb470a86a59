#include "daemon/writer.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/push/push.h"
#include "daemon/work_queue.h"
#include "output/summary.h"

#define MAX_WAITING 4
#define MAX_BACKLOG MIB(64)
#define RETRY_EVERY_NS NS_PER_S

/* All but `queue` belongs to the writer's thread. */
struct writer {
	pthread_t thread;
	struct work_queue queue;

	struct daemon_settings *settings;
	struct folder *folder;
	struct symbolizer *symbolizer;
	struct backlog *backlog;
	struct metrics metrics;
	struct push *push;

	/* A trouble is told when it starts, not for as long as it lasts. */
	bool folder_fails, backlog_overflows, metrics_fail, ring_overflows, ring_is_crowded;
};

/* At the start, and after each reload. */
static void settings_changed(struct writer *writer)
{
	writer->metrics.reload_failed = false;
	folder_restore(writer->folder);
	push_configure(writer->push, &writer->settings->push, folder_path(writer->folder));
}

static void writer_free(struct writer *writer)
{
	symbolizer_free(writer->symbolizer);
	backlog_free(writer->backlog);
	folder_close(writer->folder);
	daemon_settings_unref(writer->settings);
	array_free(&writer->queue.waiting);
	free(writer);
}
DEFINE_CLEANUP(struct writer *, writer_free);

static bool has_just_begun(bool *trouble, bool present)
{
	return !TAKE(*trouble, present) && present;
}

static int store_profile(struct writer *writer, const struct rendered_profile *rendered)
{
	struct stored_name name;
	int r = folder_find_name(writer->folder, rendered, &name);

	if (r < 0)
		return r;
	push_prepare(writer->push, &name);
	r = folder_add(writer->folder, &name, rendered);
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
	for (const struct rendered_profile *oldest; (oldest = backlog_oldest(writer->backlog));) {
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
	if (has_just_begun(&writer->folder_fails, r < 0))
		log_warning("cannot write to %s: %s. Profiles wait in memory until that is mended",
			    path, folder_strerror(r));
	if (r < 0 && backlog_is_over_limit(writer->backlog) &&
	    has_just_begun(&writer->backlog_overflows, true))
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
	bool overflows = has_just_begun(&writer->ring_overflows, losses[LOSS_RING_FULL]);

	if (has_just_begun(&writer->ring_is_crowded, losses[worst]) || overflows)
		log_warning("%s. If that goes on, lower --frequency", text);
}

static void take_batch(struct writer *writer, const struct batch *batch)
{
	const struct daemon_settings *settings = writer->settings;
	cleanup(profile_freep) struct profile *profile =
		batch_finish(batch, writer->symbolizer, &settings->session.filter);
	autofree char *coverage = summary_coverage(profile);

	warn_of_falling_behind(writer, profile_info(profile)->losses);
	log_debug("%s", coverage);
	metrics_count(&writer->metrics, profile);
	backlog_add(writer->backlog, profile, &settings->other_formats, &settings->format_options);
}

static void take_settings(struct writer *writer, const struct work *work)
{
	daemon_settings_unref(TAKE(writer->settings, work->settings));
	if (work->folder)
		folder_close(TAKE(writer->folder, work->folder));
	settings_changed(writer);
}

static void write_metrics(struct writer *writer)
{
	const char *path = writer->settings->metrics_file;
	int r = path ? metrics_write(&writer->metrics, path) : 0;

	if (has_just_begun(&writer->metrics_fail, r < 0))
		log_warning("cannot write %s: %s", path, strerror(-r));
}

static void prune_and_publish(struct writer *writer)
{
	/* What a profile has freed lies between lasting things, where glibc would keep it. */
	malloc_trim(0);
	writer->metrics.stored = folder_prune(writer->folder, &writer->settings->retention);
	writer->metrics.backlog = backlog_state(writer->backlog);
	push_count(writer->push, &writer->metrics.push);
	write_metrics(writer);
}

static void *writer_thread(void *context)
{
	struct writer *writer = context;
	struct work work;

	writer->push = push_new();
	settings_changed(writer);
	prune_and_publish(writer);
	do {
		work = work_queue_take(&writer->queue, writer->folder_fails ? RETRY_EVERY_NS : 0);
		if (work.kind == WORK_BATCH)
			take_batch(writer, work.batch);
		else if (work.kind == WORK_RELOAD)
			take_settings(writer, &work);
		else if (work.kind == WORK_REFUSED_RELOAD)
			writer->metrics.reload_failed = true;
		batch_free(work.batch);
		store(writer, work.kind == WORK_FINISH);
		prune_and_publish(writer);
	} while (work.kind != WORK_FINISH);
	push_finish(writer->push, &writer->metrics.push);
	write_metrics(writer);
	return NULL;
}

int writer_start(struct daemon_settings *settings, struct folder *folder,
		 const struct overhead_counts *overhead, struct writer **ret)
{
	cleanup(writer_freep) struct writer *writer = xnew(struct writer);
	int error;

	writer->queue = WORK_QUEUE_EMPTY;
	writer->settings = daemon_settings_ref(settings);
	writer->folder = folder;
	writer->metrics.overhead = overhead;
	writer->symbolizer = symbolizer_new();
	writer->backlog = backlog_new(MAX_BACKLOG);
	error = pthread_create(&writer->thread, NULL, writer_thread, writer);
	if (error)
		return -error;
	*ret = TAKE_PTR(writer);
	return 0;
}

bool writer_has_room(struct writer *writer)
{
	return work_queue_count(&writer->queue) < MAX_WAITING;
}

void writer_add(struct writer *writer, struct batch *batch)
{
	work_queue_add(&writer->queue, (struct work){WORK_BATCH, .batch = batch});
}

void writer_reload(struct writer *writer, struct daemon_settings *settings, struct folder *folder)
{
	work_queue_add(&writer->queue,
		       (struct work){WORK_RELOAD, .settings = daemon_settings_ref(settings),
				     .folder = folder});
}

void writer_note_refused_reload(struct writer *writer)
{
	work_queue_add(&writer->queue, (struct work){.kind = WORK_REFUSED_RELOAD});
}

int writer_finish(struct writer *writer)
{
	struct backlog_state left;

	work_queue_add(&writer->queue, (struct work){.kind = WORK_FINISH});
	pthread_join(writer->thread, NULL);

	left = backlog_state(writer->backlog);
	if (left.profiles) {
		autofree char *lost = text_counted(left.profiles, "{profile is|profiles are} lost");

		log_error("%s, since %s still cannot be written", lost,
			  folder_path(writer->folder));
	}
	writer_free(writer);
	return left.profiles || left.dropped_samples ? -EIO : 0;
}
