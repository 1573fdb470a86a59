#include "record/dump.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "output/snapshot/snapshot.h"
#include "session/session.h"

/* In steps, so that one which takes long, over a new interpreter, leaves the rest their time. */
#define STEPS 10
#define STEP_NS (10 * NS_PER_MS)

static void report_losses(const uint64_t *losses)
{
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		autofree char *text = loss_describe(loss, losses[loss]);

		if (losses[loss])
			log_debug("lost or partial: %s", text);
	}
	if (losses[LOSS_TASK_LIST])
		log_warning(
			"tasks may be missing: a process has over 100,000, or their list could not be read");
	if (losses[LOSS_GREENLET_LIST])
		log_warning(
			"greenlets are missing: a process has over 100,000 or over 8 GiB, they could not be found in its memory, or its greenlet is older than 2.0, or on Python 3.12 than 3.0.3");
	if (losses[LOSS_WALL_STUCK])
		log_warning(
			"the memory of a process does not answer, so its threads show [unknown]");
	if (losses[LOSS_STALLED] || losses[LOSS_SYMBOLS_STALLED])
		log_warning("frames or names are missing, since a file or memory does not answer");
}

int dump_run(const struct dump_settings *settings)
{
	cleanup(locals_clear) struct locals locals = {};
	cleanup(session_close) struct session session = {};
	cleanup(profile_freep) struct profile *profile = NULL;
	int r = session_check_host() ?: session_open(&settings->session, &session);

	if (r == 0)
		r = capture_start(session.capture);
	if (r < 0)
		return r;

	for (int step = 0; step < STEPS; step++)
		capture_run(session.capture, -1, clock_ns(CLOCK_MONOTONIC) + STEP_NS);
	/* Tasks and locals are read only where a sample has shown Python, which may be late. */
	if (settings->session.sampling.tasks || settings->locals)
		capture_flush(session.capture);
	capture_stop(session.capture);
	if (settings->locals)
		capture_read_locals(session.capture, &locals);
	profile = session_finish(&session);
	report_losses(profile_info(profile)->losses);

	if (!profile_sample_count(profile))
		log_info("no thread was found%s",
			 session_samples_all(&session) ? " in any Python process" : "");
	r = (settings->json ? snapshot_write_json : snapshot_write_text)(
		&(struct snapshot){profile, settings->locals ? &locals : NULL, settings->merge},
		stdout);
	return r < 0 && r != -EPIPE ? log_failure(r, "cannot write: %s", strerror(-r)) : 0;
}
