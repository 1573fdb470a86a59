#include "daemon/daemon.h"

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
#include "daemon/handover.h"
#include "daemon/overhead.h"
#include "daemon/writer.h"

struct daemon {
	daemon_loader *load;
	void *context;
	struct daemon_settings *settings;
	struct daemon_settings *session_settings; /* may be older, but then have the same key */
	struct session session;
	struct overhead overhead;
	struct writer *writer;
	bool has_memory_folder; /* which is then kept, for what waits and what is to expire */

	/* On CLOCK_MONOTONIC, so that setting the clock neither stretches nor skips an interval. */
	uint64_t started_at, boundary;
};

static void daemon_clear(struct daemon *daemon)
{
	session_close(&daemon->session);
	daemon_settings_unref(daemon->session_settings);
	daemon_settings_unref(daemon->settings);
}

static int explain_folder(const char *path, int r)
{
	if (r < 0)
		log_error("cannot write to %s: %s. Use --output-dir to name a folder %s", path,
			  folder_strerror(r),
			  r == -EWOULDBLOCK ? "of its own" : "that can be written");
	return r;
}

/* Those that the writer doesn't have yet. */
static int open_folders(const struct daemon *daemon, const struct daemon_settings *settings,
			bool has_moved, struct folders *folders)
{
	const char *path = settings->output_dir;
	autofree char *inner = xasprintf("%s/" MEMORY_SUBFOLDER, path);
	int r = has_moved ? explain_folder(path, folder_open(path, &folders->main)) : 0;

	if (r == 0 && (daemon->has_memory_folder ? has_moved : settings->session.sampling.memory))
		r = explain_folder(inner, subfolder_open(inner, &folders->memory));
	return r;
}

static void configure_writer(struct daemon *daemon, struct daemon_settings *settings,
			     struct folders *folders)
{
	daemon->has_memory_folder |= folders->memory != NULL;
	writer_configure(daemon->writer, settings, TAKE(*folders, (struct folders){}));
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

/* Limits that a reload leaves as they were keep the time at which they were set. */
static void note_when_limits_were_set(struct retention *new, const struct retention *old)
{
	new->set_at_ns = clock_ns(CLOCK_REALTIME);
	if (old && old->keep_ns.value == new->keep_ns.value &&
	    old->max_size.value == new->max_size.value)
		new->set_at_ns = old->set_at_ns;
}

/* Whatever can fail comes before anything is changed. */
static int apply_reload(struct daemon *daemon)
{
	const struct daemon_settings *old = daemon->settings;
	cleanup(daemon_settings_unrefp) struct daemon_settings *new = NULL;
	cleanup(folders_close) struct folders folders = {};
	autoarray batch_list last = {};
	int r = daemon->load(daemon->context, &new) ?: prepare_metrics(new->metrics_file);

	if (r < 0)
		return r;
	note_when_limits_were_set(&new->retention, &old->retention);
	r = open_folders(daemon, new, !is_same_folder(old->output_dir, new->output_dir), &folders);
	if (r == 0 && strcmp(old->session_key, new->session_key) != 0)
		r = session_replace(&daemon->session, &new->session, &last);
	if (r < 0)
		return r;

	array_each(batch, &last)
		writer_add(daemon->writer, *batch);
	if (last.count)
		daemon_settings_unref(TAKE(daemon->session_settings, daemon_settings_ref(new)));
	if (last.count || new->interval_ns != old->interval_ns)
		daemon->boundary = clock_ns(CLOCK_MONOTONIC) + new->interval_ns;
	log_set_verbose(new->verbose);
	overhead_start(&daemon->overhead, capture_sampler(daemon->session.capture), new);
	configure_writer(daemon, new, &folders);
	daemon_settings_unref(TAKE(daemon->settings, daemon_settings_ref(new)));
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

	exit_watch_all_ended(daemon->session.watch);
	if (!exit_watch_take_signal(daemon->session.watch, &signal))
		return false;
	if (signal.ssi_signo != SIGHUP)
		return true;
	reload(daemon);
	return false;
}

/* Tells systemd's watchdog that sampling goes on, and returns when to tell it again. */
static uint64_t ping_watchdog(uint64_t now)
{
	uint64_t patience_us;

	if (sd_watchdog_enabled(false, &patience_us) <= 0)
		return UINT64_MAX;
	sd_notify(false, "WATCHDOG=1");
	return now + patience_us * NS_PER_US / 4;
}

static void pass_on_oom_kills(struct daemon *daemon)
{
	struct batch *kill;

	while (writer_has_room(daemon->writer) &&
	       (kill = capture_take_oom_kill(daemon->session.capture)))
		writer_add(daemon->writer, kill);
}

static void sample_intervals(struct daemon *daemon)
{
	for (uint64_t ping_at = 0;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), interval = daemon->settings->interval_ns;
		uint64_t end =
			sampling_end(&daemon->settings->session.sampling, daemon->started_at);
		uint64_t look_at = overhead_tick(&daemon->overhead, now);

		if (now >= end)
			return;
		if (now >= ping_at)
			ping_at = ping_watchdog(now);
		if (now >= daemon->boundary) {
			/* While the writer is behind, the interval just grows longer. */
			if (writer_has_room(daemon->writer))
				writer_add(daemon->writer, capture_take(daemon->session.capture));
			daemon->boundary += ((now - daemon->boundary) / interval + 1) * interval;
		}
		pass_on_oom_kills(daemon);
		if (capture_run(daemon->session.capture, exit_watch_fd(daemon->session.watch),
				MIN(MIN(daemon->boundary, end), MIN(ping_at, look_at))) &&
		    is_told_to_stop(daemon))
			return;
	}
}

static int start(struct daemon *daemon)
{
	struct daemon_settings *settings = daemon->settings;
	cleanup(folders_close) struct folders folders = {};
	int r = session_check_host() ?: open_folders(daemon, settings, true, &folders);

	r = r ?: prepare_metrics(settings->metrics_file);
	r = r ?: session_open(&settings->session, &daemon->session);
	r = r ?: session_start(&daemon->session);
	if (r < 0)
		return r;
	overhead_start(&daemon->overhead, capture_sampler(daemon->session.capture), settings);
	daemon->started_at = clock_ns(CLOCK_MONOTONIC);
	daemon->boundary = daemon->started_at + settings->interval_ns;
	r = writer_start(&daemon->overhead.counts, &daemon->writer);
	if (r < 0)
		return log_failure(r, "cannot start a thread: %s", shortage_explain_thread(r));
	configure_writer(daemon, settings, &folders);
	return 0;
}

int daemon_run(struct daemon_settings *settings, daemon_loader *load, void *context)
{
	cleanup(daemon_clear) struct daemon daemon = {
		.load = load,
		.context = context,
		.settings = daemon_settings_ref(settings),
		.session_settings = daemon_settings_ref(settings),
	};
	autoarray batch_list last = {};
	int r;

	/* Left to itself glibc raises this, and the heap then stays at its largest for good. */
	mallopt(M_MMAP_THRESHOLD, KIB(64));
	log_set_verbose(settings->verbose);
	note_when_limits_were_set(&settings->retention, NULL);
	r = start(&daemon);
	if (r < 0)
		return r;

	sd_notify(false, "READY=1\nSTATUS=Sampling");
	sample_intervals(&daemon);
	sd_notify(false, "STOPPING=1");
	session_take_last(&daemon.session, &last);
	array_each(batch, &last)
		writer_add(daemon.writer, *batch);
	return writer_finish(daemon.writer);
}
