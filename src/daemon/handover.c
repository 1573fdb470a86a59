#include "daemon/handover.h"

#include <pthread.h>

#include "base/units.h"

#define LOOK_EVERY_NS (10 * NS_PER_MS)

/* Loading or unloading the programs can take longer than a ring buffer takes to fill. */
static void drain_during(struct capture *capture, void *(*work)(void *context), void *context)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, context) != 0) {
		work(context);
		return;
	}
	while (pthread_tryjoin_np(thread, NULL) != 0)
		capture_run(capture, -1, clock_ns(CLOCK_MONOTONIC) + LOOK_EVERY_NS);
}

void session_take_last(struct session *session, batch_list *last)
{
	capture_stop(session->capture);
	array_push(last, capture_take(session->capture));
	for (struct batch *kill; (kill = capture_take_oom_kill(session->capture));)
		array_push(last, kill);
}

struct handover {
	const struct session_settings *settings;
	struct session other; /* than the one that samples: first the new one, then the old */
	int result;
	batch_list *last;
};

static void *start_new(void *context)
{
	struct handover *handover = context;

	handover->result = session_open(handover->settings, &handover->other)
				   ?: session_start(&handover->other);
	if (handover->result < 0)
		session_close(&handover->other);
	return NULL;
}

static void *retire_old(void *context)
{
	struct handover *handover = context;

	session_take_last(&handover->other, handover->last);
	session_close(&handover->other);
	return NULL;
}

int session_replace(struct session *session, const struct session_settings *settings,
		    batch_list *last)
{
	struct handover handover = {.settings = settings, .last = last};

	drain_during(session->capture, start_new, &handover);
	if (handover.result < 0)
		return handover.result;

	capture_hand_over(session->capture, handover.other.capture);
	handover.other = TAKE(*session, handover.other);
	drain_during(session->capture, retire_old, &handover);
	return 0;
}
