#include "record/record.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/held.h"
#include "base/log.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "filter/answer.h"
#include "output/summary.h"
#include "proc/loader.h"
#include "record/child.h"
#include "session/session.h"

#define PROGRESS_EVERY_NS (500 * NS_PER_MS)

/* Whoever signals brood may be signalling COMMAND too. Then its status is worth a short wait. */
#define GRACE_MS 1000

struct recording {
	const struct record_settings *settings;
	char *const *command;
	struct child child;
	struct session session;
	struct signalfd_siginfo signal; /* the last one */
	unsigned signal_count;
};

static void recording_clear(struct recording *recording)
{
	session_close(&recording->session);
	child_clear(&recording->child);
}

static void show_progress(const struct recording *recording, uint64_t elapsed_ns)
{
	uint64_t duration_ns = recording->settings->session.sampling.duration_ns;
	autofree char *goal = duration_ns ? xasprintf(" of %g", ns_to_seconds(duration_ns)) : NULL;
	autofree char *count =
		text_counted(capture_sample_count(recording->session.capture), "sample{s}");
	autofree char *line = xasprintf("Recording: %.0f%s s, %s. Ctrl-C ends it.",
					ns_to_seconds(elapsed_ns), goal ?: "", count);

	log_progress(line);
}

/* Under nohup, a hang-up is to be ignored. */
static bool take_signal(struct recording *recording)
{
	struct signalfd_siginfo signal;
	struct sigaction action;

	if (!exit_watch_take_signal(recording->session.watch, &signal))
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
	bool has_ended = session_has_ended(&recording->session);

	if (take_signal(recording))
		return true;
	return recording->command ? child_status(&recording->child) >= 0 : has_ended;
}

static void sample_until_over(struct recording *recording)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	uint64_t end = sampling_end(&recording->settings->session.sampling, start);

	for (uint64_t now = start; now < end; now = clock_ns(CLOCK_MONOTONIC)) {
		/* A line that is being redrawn would tear COMMAND's own output apart. */
		if (!recording->command)
			show_progress(recording, now - start);
		/* A debugger can keep COMMAND's status back for a while after its end. */
		capture_run(recording->session.capture, exit_watch_fd(recording->session.watch),
			    MIN(end, now + PROGRESS_EVERY_NS));
		if (is_over(recording))
			break;
	}
	capture_stop(recording->session.capture);
	log_progress(NULL);
}

static int write_profile(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;
	struct question question = {.filters = &settings->filters,
				    .calls = &settings->calls,
				    .outputs = &settings->outputs,
				    .keeps_recording = true};
	cleanup(answer_clear) struct answer answer = {};
	int found = answer_find(&question, session_finish(&recording->session), &answer);

	/* A question that can't be answered must not cost the recording. */
	int written = outputs_write(&answer.outputs, &answer.profiles);

	summary_write(answer.profiles.shown, &answer.outputs.options, stderr);
	return written ?: found;
}

/* COMMAND is never signalled. Ctrl-C has reached it by itself, and it may need time to clean up. */
static bool is_worth_waiting(const struct recording *recording)
{
	return !recording->signal_count ||
	       (recording->signal_count == 1 && recording->signal.ssi_code == SI_KERNEL);
}

static int wait_for_command(struct recording *recording)
{
	struct pollfd event = {.fd = exit_watch_fd(recording->session.watch), .events = POLLIN};
	const char *name = recording->command[0];

	if (child_status(&recording->child) < 0 && is_worth_waiting(recording))
		log_info("waiting for %s to end", name);
	while (child_status(&recording->child) < 0) {
		if (poll(&event, 1, GRACE_MS) == 0 && !is_worth_waiting(recording)) {
			log_info("%s is still running, as process %d", name, recording->child.pid);
			return 128 + (int)recording->signal.ssi_signo;
		}
		exit_watch_all_ended(recording->session.watch);
		take_signal(recording);
	}
	return child_status(&recording->child);
}

static void preload_program(struct capture *capture, const struct child *child,
			    char *const *command)
{
	autoarray struct message words = {};
	struct cursor arguments;

	for (; *command; command++)
		message_add_bytes(&words, *command, strlen(*command) + 1);
	arguments = message_cursor(&words);
	capture_preload(capture,
			loader_program(path_basename(child->path), &arguments) ?: child->path);
}

static int select_child(struct session *session, const struct child *child, char *const *command)
{
	int r = exit_watch_add_process(session->watch, child->pid);

	if (r < 0)
		return log_failure(
			r, "cannot watch for signals and exits: %s. brood needs Linux 6.1 or later",
			strerror(-r));
	preload_program(session->capture, child, command);
	return capture_select(session->capture, child->pid, true);
}

static int start(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;
	struct session *session = &recording->session;
	int r = session_check_host() ?: outputs_check(&settings->outputs);

	if (r == 0)
		r = session_open(&settings->session, session);
	if (r == 0)
		capture_keep_peaks(session->capture);
	if (r == 0 && recording->command)
		r = select_child(session, &recording->child, recording->command);
	return r ?: session_start(session);
}

int record_run(const struct record_settings *settings)
{
	char *const *command = settings->session.selection.command;
	cleanup(recording_clear) struct recording recording = {settings, command,
							       .child = CHILD_NONE};
	int failure = command ? EXIT_OWN_FAILURE : EXIT_FAILURE, status = 0;
	bool written;

	/* First, so that it inherits nothing that brood changes for itself. */
	if (command && (status = child_prepare(&recording.child, command)))
		return status;
	if (start(&recording) < 0)
		return failure;
	if (command && (status = child_release(&recording.child)))
		return status;

	sample_until_over(&recording);
	written = write_profile(&recording) == 0;
	if (command) {
		held_sweep(); /* COMMAND may want to unmount what it ran from */
		status = wait_for_command(&recording);
	}
	return written ? status : failure;
}
