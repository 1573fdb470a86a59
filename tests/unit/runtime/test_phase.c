#include "runtime/phase.h"
#include "runtime/runtime.h"
#include "unit/unit.h"

#define ASIDE SAMPLE_MAY_BE_ASIDE
#define GENERATED PHASE_COUNT

/* In this interpreter, an address is the phase of its function. */
static enum phase phase_at(struct interpreter *interpreter, uint64_t address)
{
	(void)interpreter;
	return address;
}

static enum phase phase_with(uint32_t flags, bool whole, const enum phase *phases, size_t count)
{
	struct interpreter interpreter = {.runtime = &(struct runtime){.phase_at = phase_at}};
	struct c_frame frames[8];

	for (size_t i = 0; i < count; i++)
		frames[i] = phases[i] == GENERATED ? (struct c_frame){.is_generated = true}
						   : (struct c_frame){.address = phases[i],
								      .interpreter = &interpreter};
	return phase_of_sample(flags, &(struct thread_stacks){.native = frames,
							      .native_count = count,
							      .native_whole = whole});
}

#define phase_of(flags, whole, ...)                           \
	phase_with(flags, whole, (enum phase[]){__VA_ARGS__}, \
		   ARRAY_SIZE(((enum phase[]){__VA_ARGS__})))

TEST(the_innermost_frame_that_says_anything_decides)
{
	assert_int_equal(
		phase_of(SAMPLE_INTERPRETED | ASIDE, false, PHASE_NONE, PHASE_GC, PHASE_JIT),
		PHASE_GC);
	assert_int_equal(phase_of(SAMPLE_COMPILED | ASIDE, false, PHASE_JIT, GENERATED), PHASE_JIT);
	assert_int_equal(phase_of(SAMPLE_COMPILED | ASIDE, false, GENERATED, PHASE_JIT),
			 PHASE_COMPILED);
	assert_int_equal(phase_of(SAMPLE_INTERPRETED | ASIDE, false, PHASE_INTERPRETED, PHASE_JIT),
			 PHASE_INTERPRETED);
}

TEST(a_thread_without_the_gil_is_not_tracing)
{
	assert_int_equal(phase_of(SAMPLE_CALLS_OUT, true, PHASE_JIT), PHASE_NATIVE);
	assert_int_equal(phase_of(0, true, PHASE_JIT), PHASE_NONE);
}

TEST(missing_frames_leave_it_unknown_only_while_it_could_be_aside)
{
	assert_int_equal(phase_of(SAMPLE_COMPILED | ASIDE, false, PHASE_NONE), PHASE_UNKNOWN);
	assert_int_equal(phase_of(SAMPLE_COMPILED | ASIDE, true, PHASE_UNKNOWN, PHASE_JIT),
			 PHASE_UNKNOWN);
	assert_int_equal(phase_of(SAMPLE_COMPILED, false, PHASE_UNKNOWN), PHASE_COMPILED);
	assert_int_equal(phase_of(SAMPLE_INTERPRETED | ASIDE, true, PHASE_NONE), PHASE_INTERPRETED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_innermost_frame_that_says_anything_decides),
		cmocka_unit_test(a_thread_without_the_gil_is_not_tracing),
		cmocka_unit_test(missing_frames_leave_it_unknown_only_while_it_could_be_aside),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
