/* brood daemon: one profile each interval, until it is stopped. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "base/shortage.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/overhead.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "cli/writer.h"
#include "daemon/metrics.h"
#include "output/writers.h"

struct daemon {
	const struct options *flags;
	struct config *config; /* the session's may be older, but then they sample alike */
	struct session session;
	struct overhead overhead;
	struct writer *writer;

	/* On CLOCK_MONOTONIC, so that setting the clock neither stretches nor skips an interval. */
	uint64_t started_at, boundary;
};

static void daemon_clear(struct daemon *daemon)
{
	session_clear(&daemon->session);
	config_unref(daemon->config);
}

static int open_folder(const char *path, struct folder **ret)
{
	int r = folder_open(path, ret);

	if (r < 0)
		log_error("cannot write to %s: %s. Use --output-dir to name a folder %s", path,
			  folder_strerror(r),
			  r == -EWOULDBLOCK ? "of its own" : "that can be written");
	return r;
}

static int prepare_metrics(const char *path)
{
	int r = path ? metrics_prepare(path) : 0;

	if (r < 0)
		log_error(
			"cannot write %s: %s. Use --metrics-file to name a regular file in a folder that can be written",
			path, strerror(-r));
	return r;
}

static bool is_same_folder(const char *path, const char *other_path)
{
	struct stat a, b;

	return strcmp(path, other_path) == 0 || (stat(path, &a) == 0 && stat(other_path, &b) == 0 &&
						 a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

/* Whatever can fail comes before anything is changed. */
static int apply_reload(struct daemon *daemon)
{
	const struct options *old = config_options(daemon->config), *new;
	cleanup(config_unrefp) struct config *config = NULL;
	cleanup(folder_closep) struct folder *folder = NULL;
	struct batch *last = NULL;

	if (config_load(daemon->flags, &config) < 0)
		return -EINVAL;
	config_follow(config, daemon->config);
	new = config_options(config);
	if (prepare_metrics(new->metrics_file) < 0)
		return -EINVAL;
	if (!is_same_folder(old->output_dir, new->output_dir) &&
	    open_folder(new->output_dir, &folder) < 0)
		return -EINVAL;
	if (!config_sample_alike(daemon->config, config) &&
	    session_replace(&daemon->session, config, &last) < 0)
		return -EINVAL;

	if (last)
		writer_add(daemon->writer, last);
	if (last || new->interval_ns != old->interval_ns)
		daemon->boundary = clock_ns(CLOCK_MONOTONIC) + new->interval_ns;
	log_set_verbose(new->verbose);
	overhead_start(&daemon->overhead, capture_sampler(daemon->session.capture), new);
	writer_reload(daemon->writer, config, TAKE_PTR(folder));
	config_unref(TAKE(daemon->config, config_ref(config)));
	return 0;
}

static void reload(struct daemon *daemon)
{
	sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%lu", clock_ns(CLOCK_MONOTONIC) / NS_PER_US);
	if (apply_reload(daemon) < 0) {
		writer_note_refused_reload(daemon->writer);
		log_warning("the reload is refused, and the old settings stay");
		sd_notify(false,
			  "READY=1\nSTATUS=Sampling with the old settings: a reload was refused");
	} else {
		log_info("reloaded the settings");
		sd_notify(false, "READY=1\nSTATUS=Sampling");
	}
}

static bool is_told_to_stop(struct daemon *daemon)
{
	struct signalfd_siginfo signal;

	watch_all_ended(daemon->session.watch);
	if (!watch_take_signal(daemon->session.watch, &signal))
		return false;
	if (signal.ssi_signo != SIGHUP)
		return true;
	reload(daemon);
	return false;
}

/* Tells systemd's watchdog that sampling goes on, and returns when to tell it again. */
static uint64_t show_life(uint64_t now)
{
	uint64_t patience_us;

	if (sd_watchdog_enabled(false, &patience_us) <= 0)
		return UINT64_MAX;
	sd_notify(false, "WATCHDOG=1");
	return now + patience_us * NS_PER_US / 4;
}

static void sample_intervals(struct daemon *daemon)
{
	for (uint64_t show_life_at = 0;;) {
		const struct options *options = config_options(daemon->config);
		uint64_t now = clock_ns(CLOCK_MONOTONIC), interval = options->interval_ns;
		uint64_t end = options->duration_ns ? daemon->started_at + options->duration_ns
						    : UINT64_MAX;
		uint64_t look_at = overhead_tick(&daemon->overhead, now);

		if (now >= end)
			return;
		if (now >= show_life_at)
			show_life_at = show_life(now);
		if (now >= daemon->boundary) {
			/* While the writer is behind, the interval just grows longer. */
			if (writer_has_room(daemon->writer))
				writer_add(daemon->writer, capture_take(daemon->session.capture));
			daemon->boundary += ((now - daemon->boundary) / interval + 1) * interval;
		}
		if (capture_run(daemon->session.capture, watch_fd(daemon->session.watch),
				MIN(MIN(daemon->boundary, end), MIN(show_life_at, look_at))) &&
		    is_told_to_stop(daemon))
			return;
	}
}

static int start(struct daemon *daemon)
{
	const struct options *options = config_options(daemon->config);
	cleanup(folder_closep) struct folder *folder = NULL;
	int r;

	log_set_verbose(options->verbose);
	if (selection_check_host() < 0 || open_folder(options->output_dir, &folder) < 0 ||
	    prepare_metrics(options->metrics_file) < 0 ||
	    session_start(daemon->config, &daemon->session) < 0)
		return -EINVAL;
	overhead_start(&daemon->overhead, capture_sampler(daemon->session.capture), options);
	daemon->started_at = clock_ns(CLOCK_MONOTONIC);
	daemon->boundary = daemon->started_at + options->interval_ns;
	r = writer_start(daemon->config, TAKE_PTR(folder), &daemon->overhead.counts,
			 &daemon->writer);
	return r < 0 ? log_failure(r, "cannot start a thread: %s", shortage_explain_thread(r)) : 0;
}

int run_daemon(const struct options *options)
{
	cleanup(daemon_clear) struct daemon daemon = {.flags = options};

	log_suit_journal();
	if (config_load(options, &daemon.config) < 0)
		return EXIT_USAGE;
	if (options->check_config) {
		int r;

		config_write(daemon.config, stdout);
		r = format_finish(stdout);
		if (r < 0)
			return log_failure(EXIT_FAILURE, "cannot write the settings: %s",
					   strerror(-r));
		return EXIT_SUCCESS;
	}
	/* Left to itself glibc raises this, and the heap then stays at its largest for good. */
	mallopt(M_MMAP_THRESHOLD, KIB(64));
	if (start(&daemon) < 0)
		return EXIT_FAILURE;

	sd_notify(false, "READY=1\nSTATUS=Sampling");
	sample_intervals(&daemon);
	sd_notify(false, "STOPPING=1");
	capture_stop(daemon.session.capture);
	writer_add(daemon.writer, capture_take(daemon.session.capture));
	return writer_finish(daemon.writer) ? EXIT_SUCCESS : EXIT_FAILURE;
}
