/* brood record: one profile. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/held.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/selection.h"
#include "output/summary.h"

#define PROGRESS_EVERY_NS (500 * NS_PER_MS)

/* Whoever signals brood may be signalling COMMAND too. Then its status is worth a short wait. */
#define GRACE_MS 1000

struct recording {
	const struct options *options;
	const struct owner *owner;
	output_list outputs;
	struct child child;
	struct watch *watch;
	struct capture *capture;
	struct timeline *timeline;
	struct signalfd_siginfo signal; /* the last one */
	unsigned signal_count;
};

static void recording_clear(struct recording *recording)
{
	capture_close(recording->capture);
	timeline_free(recording->timeline);
	watch_free(recording->watch);
	child_clear(&recording->child);
	outputs_clear(&recording->outputs);
}

static void show_progress(const struct recording *recording, uint64_t elapsed_ns)
{
	uint64_t duration_ns = recording->options->duration_ns;
	autofree char *goal = duration_ns ? xasprintf(" of %g", ns_to_seconds(duration_ns)) : NULL;
	autofree char *count = text_counted(capture_sample_count(recording->capture), "sample{s}");
	autofree char *line = xasprintf("Recording: %.0f%s s, %s. Ctrl-C ends it.",
					ns_to_seconds(elapsed_ns), goal ?: "", count);

	log_progress(line);
}

/* Under nohup, a hang-up is to be ignored. */
static bool take_signal(struct recording *recording)
{
	struct signalfd_siginfo signal;
	struct sigaction action;

	if (!watch_take_signal(recording->watch, &signal))
		return false;
	if (signal.ssi_signo == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 &&
	    action.sa_handler == SIG_IGN)
		return false;
	recording->signal = signal;
	recording->signal_count++;
	return true;
}

static bool is_over(struct recording *recording)
{
	bool all_ended = watch_all_ended(recording->watch);

	if (take_signal(recording))
		return true;
	if (recording->options->command)
		return child_status(&recording->child) >= 0;
	return all_ended && selector_is_empty(&recording->options->selector);
}

static void sample_until_over(struct recording *recording)
{
	const struct options *options = recording->options;
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	uint64_t end = options->duration_ns ? start + options->duration_ns : UINT64_MAX;

	for (uint64_t now = start; now < end; now = clock_ns(CLOCK_MONOTONIC)) {
		/* A line that is being redrawn would tear COMMAND's own output apart. */
		if (!options->command)
			show_progress(recording, now - start);
		/* A debugger can keep COMMAND's status back for a while after its end. */
		capture_run(recording->capture, watch_fd(recording->watch),
			    MIN(end, now + PROGRESS_EVERY_NS));
		if (is_over(recording))
			break;
	}
	capture_stop(recording->capture);
	log_progress(NULL);
}

static int write_profile(struct recording *recording)
{
	struct frame_filter filter = options_for_capture(recording->options).filter;
	cleanup(batch_freep) struct batch *batch = capture_take(recording->capture);
	cleanup(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new();
	cleanup(profile_freep) struct profile *profile = NULL;
	struct format_options format_options = recording->options->format_options;
	int r;

	capture_close(TAKE_PTR(recording->capture));
	profile = batch_finish(batch, symbolizer, &filter);
	format_options.timeline = recording->timeline;
	r = outputs_write(&recording->outputs, profile, &format_options, recording->owner);
	summary_write(profile, stderr);
	return r;
}

/* COMMAND is never signalled. Ctrl-C has reached it by itself, and it may need time to clean up. */
static bool is_worth_waiting(const struct recording *recording)
{
	return !recording->signal_count ||
	       (recording->signal_count == 1 && recording->signal.ssi_code == SI_KERNEL);
}

static int wait_for_command(struct recording *recording)
{
	struct pollfd event = {.fd = watch_fd(recording->watch), .events = POLLIN};
	const char *name = recording->options->command[0];

	if (child_status(&recording->child) < 0 && is_worth_waiting(recording))
		log_info("waiting for %s to end", name);
	while (child_status(&recording->child) < 0) {
		if (poll(&event, 1, GRACE_MS) == 0 && !is_worth_waiting(recording)) {
			log_info("%s is still running, as process %d", name, recording->child.pid);
			return 128 + (int)recording->signal.ssi_signo;
		}
		watch_all_ended(recording->watch);
		take_signal(recording);
	}
	return child_status(&recording->child);
}

static int start(struct recording *recording)
{
	struct child *child = &recording->child;
	int r = watch_new(&recording->watch);

	if (r == 0 && child->pid)
		r = watch_process(recording->watch, child->pid);
	if (r < 0)
		return log_failure(
			r, "cannot watch for signals and exits: %s. brood needs Linux 6.1 or later",
			strerror(-r));

	r = selection_open(recording->options, recording->watch, &recording->capture);
	if (r == 0 && outputs_need_timeline(&recording->outputs))
		r = capture_keep_times(recording->capture, &recording->timeline);
	if (r == 0 && child->pid) {
		capture_preload(recording->capture, child->path);
		r = capture_select(recording->capture, child->pid, true);
	}
	return r < 0 ? r : selection_start(recording->options, recording->capture);
}

int run_record(const struct options *options)
{
	cleanup(recording_clear) struct recording recording = {.options = options,
							       .child = CHILD_NONE};
	int failure = options->command ? EXIT_OWN_FAILURE : EXIT_FAILURE, status = 0;
	struct owner caller;
	bool written;

	out_of_memory_prepare(failure, NULL, NULL);
	recording.owner = sudo_caller(&caller) ? &caller : NULL;
	if (outputs_choose(options, &recording.outputs) < 0)
		return EXIT_USAGE;

	/* First, so that it inherits nothing that brood changes for itself. */
	if (options->command &&
	    (status = child_prepare(&recording.child, options->command, recording.owner)))
		return status;
	if (selection_check_host() < 0 || outputs_check(&recording.outputs) < 0 ||
	    start(&recording) < 0)
		return failure;
	if (options->command && (status = child_release(&recording.child)))
		return status;

	sample_until_over(&recording);
	written = write_profile(&recording) == 0;
	if (options->command) {
		held_sweep(); /* COMMAND may want to unmount what it ran from */
		status = wait_for_command(&recording);
	}
	return written ? status : failure;
}
