/* Which of a thread's samples a dump shows. */
#include "base/text.h"
#include "capture/aggregator.h"
#include "output/snapshot/sightings.h"
#include "unit/sketch.h"

struct taken {
	uint64_t time;
	enum thread_state state;
	const char *function;
	loss_set losses;
	uint64_t waiting_since;
};

#define WORKS(time) ((struct taken){time, STATE_RUNNING, "work", 0, 0})
#define WAITS(time, state, since) ((struct taken){time, state, "wait", 0, since})
#define LOST(time, state, why) ((struct taken){time, state, MARKER_UNKNOWN, LOSS_BIT(why), 0})
#define TORN(time, state) LOST(time, state, LOSS_WALL_TORN)

static void add(struct aggregator *aggregator, const struct taken *taken)
{
	struct profile *profile = aggregator_batch(aggregator)->profile;
	frame_id frame = profile_add_marker(profile, FRAME_PYTHON, taken->function);
	struct trace trace = {.pid = 7,
			      .tid = 7,
			      .stack = profile_add_stack(profile, (struct stack){&frame, 1}),
			      .losses = taken->losses,
			      .waiting_since = taken->waiting_since};

	aggregator_add(aggregator, &(struct record_head){.time = taken->time}, &trace, 1,
		       taken->state);
}

/* `expected` has the state, the function, and for how long it has waited. */
static void assert_shown(const char *expected, const struct taken *samples, size_t count)
{
	struct scopes *scopes = scopes_new(NULL, &(struct selector){});
	struct thread_table *threads = thread_table_new(true);
	struct aggregator *aggregator = aggregator_new(scopes, threads, NULL, true, true);
	struct batch *batch = batch_new(1, &(struct profile_info){.period = 10});
	autoarray sighting_list sightings = {};
	autofree char *shown = NULL;
	const struct frame *frame;

	batch_keep_times(batch, 0);
	aggregator_swap_batch(aggregator, batch);
	for (size_t i = 0; i < count; i++)
		add(aggregator, &samples[i]);
	aggregator_release(aggregator, true);

	sightings = sightings_of(batch->profile);
	assert_int_equal(sightings.count, 1);
	frame = profile_frame(batch->profile, sightings.items->stack.frames[0]);
	shown = xasprintf("%s %s %u", sightings.items->state,
			  profile_string(batch->profile, frame->name),
			  (unsigned)sightings.items->waited_ns);
	assert_string_equal(shown, expected);

	aggregator_free(aggregator);
	thread_table_free(threads);
	scopes_free(scopes);
}

#define ASSERT_SHOWN(expected, ...)                           \
	assert_shown(expected, (struct taken[]){__VA_ARGS__}, \
		     ARRAY_SIZE(((struct taken[]){__VA_ARGS__})))

TEST(the_latest_is_shown_whenever_it_arrives)
{
	ASSERT_SHOWN("sleeping wait 25", WORKS(10), WAITS(40, STATE_SLEEPING, 15));
	ASSERT_SHOWN("running work 0", WORKS(50), WAITS(40, STATE_SLEEPING, 15));
}

TEST(a_sample_of_a_thread_on_the_move_is_passed_over)
{
	ASSERT_SHOWN("running work 0", WORKS(10), TORN(20, STATE_RUNNABLE));
	ASSERT_SHOWN("running work 0", WORKS(10), LOST(20, STATE_RUNNING, LOSS_PYTHON_FRAME));
	ASSERT_SHOWN("sleeping wait 25", WAITS(40, STATE_SLEEPING, 15), TORN(50, STATE_SLEEPING));
	ASSERT_SHOWN("gil-wait wait 20", WAITS(19, STATE_GIL_WAIT, 19),
		     WAITS(39, STATE_GIL_WAIT, 37), TORN(50, STATE_RUNNABLE));
}

TEST(a_thread_that_has_got_stuck_is_not_shown_where_it_was_before)
{
	ASSERT_SHOWN("io-wait [unknown] 0", WORKS(10), LOST(20, STATE_IO_WAIT, LOSS_WALL_STUCK));
	ASSERT_SHOWN("sleeping [unknown] 0", WORKS(10),
		     LOST(20, STATE_SLEEPING, LOSS_PYTHON_FRAME));
}

TEST(a_thread_that_never_held_still_is_shown_all_the_same)
{
	ASSERT_SHOWN("runnable [unknown] 0", TORN(10, STATE_SLEEPING), TORN(20, STATE_RUNNABLE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_latest_is_shown_whenever_it_arrives),
		cmocka_unit_test(a_sample_of_a_thread_on_the_move_is_passed_over),
		cmocka_unit_test(a_thread_that_has_got_stuck_is_not_shown_where_it_was_before),
		cmocka_unit_test(a_thread_that_never_held_still_is_shown_all_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
