#include "cli/session.h"

#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/selection.h"

#define LOOK_EVERY_NS (10 * NS_PER_MS)

int session_start(struct config *config, struct session *ret)
{
	cleanup(session_clear) struct session session = {.config = config_ref(config)};
	const struct options *options = config_options(config);
	int r = watch_new(&session.watch);

	if (r < 0)
		return log_failure(r, "cannot watch for signals: %s", strerror(-r));
	r = selection_open(options, session.watch, &session.capture);
	if (r == 0)
		r = selection_start(options, session.capture);
	if (r == 0)
		*ret = TAKE(session, (struct session){});
	return r;
}

/* Loading or unloading the programs can take longer than a ring buffer takes to fill. */
static void beside(struct capture *capture, void *(*chore)(void *context), void *context)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, chore, context) != 0) {
		chore(context);
		return;
	}
	while (pthread_tryjoin_np(thread, NULL) != 0)
		capture_run(capture, -1, clock_ns(CLOCK_MONOTONIC) + LOOK_EVERY_NS);
}

struct attempt {
	struct config *config;
	struct session session;
	int result;
};

static void *make_attempt(void *context)
{
	struct attempt *attempt = context;

	attempt->result = session_start(attempt->config, &attempt->session);
	return NULL;
}

struct retirement {
	struct session session;
	struct batch **last;
};

static void *retire(void *context)
{
	struct retirement *retirement = context;

	capture_stop(retirement->session.capture);
	*retirement->last = capture_take(retirement->session.capture);
	session_clear(&retirement->session);
	return NULL;
}

int session_replace(struct session *session, struct config *config, struct batch **last)
{
	struct attempt attempt = {.config = config};
	struct retirement old = {*session, last};

	beside(session->capture, make_attempt, &attempt);
	if (attempt.result < 0)
		return attempt.result;

	*session = attempt.session;
	capture_hand_over(old.session.capture, session->capture);
	beside(session->capture, retire, &old);
	return 0;
}

void session_clear(struct session *session)
{
	capture_close(TAKE_PTR(session->capture));
	watch_free(TAKE_PTR(session->watch));
	config_unref(TAKE_PTR(session->config));
}
