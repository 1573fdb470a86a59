/* brood dump: what every selected thread is doing now. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "output/timeline/snapshot.h"

/* A short recording of wall time, long enough for the sampler to catch the running threads. */
#define DUMP_FREQUENCY 499
#define DUMP_NS (100 * NS_PER_MS)

static void report_losses(const struct profile *profile)
{
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		uint64_t count = profile_info(profile)->losses[loss];
		autofree char *text = loss_describe(loss, count);

		if (count)
			log_debug("lost or partial: %s", text);
	}
	if (profile_info(profile)->losses[LOSS_TASK_LIST])
		log_warning(
			"tasks may be missing: a process has over 100,000, or their list could not be read");
	if (profile_info(profile)->losses[LOSS_WALL_STUCK])
		log_warning(
			"the memory of a process does not answer, so its threads show [unknown]");
	if (profile_info(profile)->losses[LOSS_STALLED] ||
	    profile_info(profile)->losses[LOSS_SYMBOLS_STALLED])
		log_warning("frames or names are missing, since a file or memory does not answer");
}

static int dump(const struct options *options)
{
	struct frame_filter filter = options_for_capture(options).filter;
	cleanup(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new();
	cleanup(timeline_freep) struct timeline *timeline = NULL;
	cleanup(watch_freep) struct watch *watch = NULL;
	cleanup(capture_closep) struct capture *capture = NULL;
	cleanup(batch_freep) struct batch *batch = NULL;
	cleanup(profile_freep) struct profile *profile = NULL;
	int r = watch_new(&watch);

	if (r < 0)
		return log_failure(r, "cannot watch for signals: %s", strerror(-r));
	if (selection_open(options, watch, &capture) < 0 ||
	    capture_keep_times(capture, &timeline) < 0 || capture_start(capture) < 0)
		return -EIO;

	capture_run(capture, -1, clock_ns(CLOCK_MONOTONIC) + DUMP_NS);
	capture_stop(capture);
	batch = capture_take(capture);
	profile = batch_finish(batch, symbolizer, &filter);
	report_losses(profile);

	if (!timeline_track_count(timeline))
		log_info("no thread was found%s", options_for_capture(options).every_process
							  ? " in any Python process"
							  : "");
	r = (options->json ? snapshot_write_json : snapshot_write_text)(profile, timeline, stdout);
	return r < 0 && r != -EPIPE ? log_failure(r, "cannot write: %s", strerror(-r)) : 0;
}

int run_dump(const struct options *options)
{
	struct options quick = *options;

	quick.frequency = DUMP_FREQUENCY;
	quick.each_task = true;
	return selection_check_host() < 0 || dump(&quick) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
