#include "daemon/writer.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/units.h"
#include "daemon/archive.h"
#include "daemon/work_queue.h"
#include "output/summary.h"

#define MAX_WAITING 4
#define RETRY_EVERY_NS NS_PER_S

/* All but `queue` belongs to the writer's thread. */
struct writer {
	pthread_t thread;
	struct work_queue queue;

	struct daemon_settings *settings;
	struct symbolizer *symbolizer;
	struct archive *main, *memory; /* the second is NULL until --memory is given */
	uint64_t main_bytes;
	struct metrics metrics;
	int result;

	/* A trouble is told when it starts, not for as long as it lasts. */
	bool folder_fails, metrics_fail, ring_overflows, ring_is_crowded;
};

static void writer_free(struct writer *writer)
{
	symbolizer_free(writer->symbolizer);
	daemon_settings_unref(writer->settings);
	array_free(&writer->queue.waiting);
	free(writer);
}
DEFINE_CLEANUP(struct writer *, writer_free);

static bool has_just_begun(bool *trouble, bool present)
{
	return !TAKE(*trouble, present) && present;
}

static void warn_of_falling_behind(struct writer *writer, const uint64_t *losses)
{
	enum loss worst = losses[LOSS_RING_FULL] ? LOSS_RING_FULL : LOSS_NATIVE_SHED;
	autofree char *text = loss_describe(worst, losses[worst]);
	bool overflows = has_just_begun(&writer->ring_overflows, losses[LOSS_RING_FULL]);

	if (has_just_begun(&writer->ring_is_crowded, losses[worst]) || overflows)
		log_warning("%s. If that goes on, lower --frequency", text);
}

static void archive_batch(struct writer *writer, struct archive *archive, const struct batch *batch)
{
	cleanup(profile_freep) struct profile *profile =
		batch_finish(batch, writer->symbolizer, &writer->settings->session.filter);
	autofree char *coverage = summary_coverage(profile);

	if (!measure_is_level(&profile_info(profile)->measure))
		warn_of_falling_behind(writer, profile_info(profile)->losses);
	log_debug("%s", coverage);
	if (batch->killed_pid)
		writer->metrics.oom_kills++;
	else
		metrics_count(&writer->metrics, profile);
	archive_add(archive, profile, batch->killed_pid, writer->settings);
}

/* Under --mode memory, all goes where any mode's profiles do. */
static void take_batch(struct writer *writer, const struct batch *batch)
{
	bool is_beside = writer->settings->session.sampling.memory;

	archive_batch(writer, is_beside && batch->killed_pid ? writer->memory : writer->main,
		      batch);
	if (batch->memory)
		archive_batch(writer, writer->memory, batch->memory);
}

static void take_settings(struct writer *writer, const struct work *work)
{
	daemon_settings_unref(TAKE(writer->settings, work->settings));
	writer->metrics.reload_failed = false;
	writer->metrics.memory = (struct memory_counts){};
	writer->main = writer->main ?: archive_new();
	archive_configure(writer->main, work->folders.main, &writer->settings->push);
	if (work->folders.memory && !writer->memory)
		writer->memory = archive_new();
	if (writer->memory)
		archive_configure(writer->memory, work->folders.memory, &writer->settings->push);
}

static void store(struct writer *writer, bool last_chance)
{
	writer->folder_fails = !archive_store(writer->main, last_chance);
	if (writer->memory)
		writer->folder_fails |= !archive_store(writer->memory, last_chance);
}

/* Each folder may take half of --max-size, and whatever the other leaves of its half. */
static void prune(struct writer *writer)
{
	struct retention retention = writer->settings->retention;
	uint64_t half = retention.max_size.value / 2;

	if (writer->memory) {
		uint64_t memory_bytes;

		retention.taken_elsewhere = MIN(writer->main_bytes, half);
		memory_bytes = archive_prune(writer->memory, &retention);
		retention.taken_elsewhere = MIN(memory_bytes, half);
	}
	writer->main_bytes = archive_prune(writer->main, &retention);
}

static void write_metrics(struct writer *writer)
{
	const char *path = writer->settings->metrics_file;
	int r = path ? metrics_write(&writer->metrics, path) : 0;

	if (has_just_begun(&writer->metrics_fail, r < 0))
		log_warning("cannot write %s: %s", path, strerror(-r));
}

static void publish(struct writer *writer)
{
	writer->metrics.archives = (struct archive_counts){};
	archive_count(writer->main, &writer->metrics.archives);
	if (writer->memory)
		archive_count(writer->memory, &writer->metrics.archives);
	write_metrics(writer);
}

static void finish(struct writer *writer)
{
	struct archive_counts *sums = &writer->metrics.archives;

	*sums = (struct archive_counts){};
	archive_stop(writer->main);
	if (writer->memory) {
		archive_stop(writer->memory);
		writer->result = archive_finish(writer->memory, sums);
	}
	writer->result = archive_finish(writer->main, sums) ?: writer->result;
	write_metrics(writer);
}

static void *writer_thread(void *context)
{
	struct writer *writer = context;
	struct work work;

	do {
		work = work_queue_take(&writer->queue, writer->folder_fails ? RETRY_EVERY_NS : 0);
		if (work.kind == WORK_BATCH)
			take_batch(writer, work.batch);
		else if (work.kind == WORK_SETTINGS)
			take_settings(writer, &work);
		else if (work.kind == WORK_REFUSED_RELOAD)
			writer->metrics.reload_failed = true;
		batch_free(work.batch);
		store(writer, work.kind == WORK_FINISH);
		/* What a profile has freed lies between lasting things, where glibc would keep it.
		 */
		malloc_trim(0);
		prune(writer);
		publish(writer);
	} while (work.kind != WORK_FINISH);
	finish(writer);
	return NULL;
}

int writer_start(const struct overhead_counts *overhead, struct writer **ret)
{
	cleanup(writer_freep) struct writer *writer = xnew(struct writer);
	int error;

	writer->queue = WORK_QUEUE_EMPTY;
	writer->metrics.overhead = overhead;
	writer->symbolizer = symbolizer_new();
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

void writer_configure(struct writer *writer, struct daemon_settings *settings,
		      struct folders folders)
{
	work_queue_add(&writer->queue,
		       (struct work){WORK_SETTINGS, .settings = daemon_settings_ref(settings),
				     .folders = folders});
}

void writer_note_refused_reload(struct writer *writer)
{
	work_queue_add(&writer->queue, (struct work){.kind = WORK_REFUSED_RELOAD});
}

int writer_finish(struct writer *writer)
{
	cleanup(writer_freep) struct writer *finished = writer;

	work_queue_add(&finished->queue, (struct work){.kind = WORK_FINISH});
	pthread_join(finished->thread, NULL);
	return finished->result;
}
