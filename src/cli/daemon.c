/* brood daemon: one profile each interval, until it is stopped. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "cli/writer.h"

static bool is_told_to_stop(struct watch *watch)
{
	struct signalfd_siginfo signal;

	watch_all_ended(watch);
	return watch_take_signal(watch, &signal) && signal.ssi_signo != SIGHUP;
}

static void sample_intervals(const struct options *options, struct capture *capture,
			     struct watch *watch, struct writer *writer)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC), interval = options->interval_ns;
	uint64_t end = options->duration_ns ? start + options->duration_ns : UINT64_MAX;
	uint64_t boundary = start + interval;

	for (;;) {
		if (capture_run(capture, watch_fd(watch), MIN(boundary, end))) {
			if (is_told_to_stop(watch))
				return;
			continue;
		}
		if (boundary >= end)
			return;

		/* While the writer is behind, the interval just grows longer. */
		if (writer_has_room(writer))
			writer_add(writer, capture_take(capture));
		boundary = start + ((clock_ns(CLOCK_MONOTONIC) - start) / interval + 1) * interval;
	}
}

int run_daemon(const struct options *options)
{
	struct frame_filter filter = options_for_capture(options).filter;
	cleanup(folder_closep) struct folder *folder = NULL;
	cleanup(watch_freep) struct watch *watch = NULL;
	cleanup(capture_closep) struct capture *capture = NULL;
	struct writer *writer;
	int r;

	if (selection_check_host() < 0)
		return EXIT_FAILURE;
	r = folder_open(options->output_dir, &folder);
	if (r < 0)
		return log_failure(
			EXIT_FAILURE,
			"cannot write to %s: %s. Use --output-dir to name a folder that can be written",
			options->output_dir, strerror(-r));
	r = watch_new(&watch);
	if (r < 0)
		return log_failure(EXIT_FAILURE, "cannot watch for signals: %s", strerror(-r));
	if (selection_open(options, watch, &capture) < 0 || selection_start(options, capture) < 0)
		return EXIT_FAILURE;
	r = writer_start(folder, &filter, &writer);
	if (r < 0)
		return log_failure(EXIT_FAILURE, "cannot start a thread: %s", strerror(-r));

	sample_intervals(options, capture, watch, writer);
	capture_stop(capture);
	writer_add(writer, capture_take(capture));
	return writer_finish(writer) ? EXIT_SUCCESS : EXIT_FAILURE;
}
