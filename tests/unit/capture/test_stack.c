#include "capture/stack.h"
#include "unit/unit.h"

/* Builds the stack of a kernel thread that is this deep, and checks it. */
static void assert_kernel_stack(uint32_t depth, bool is_cut)
{
	cleanup(batch_freep) struct batch *batch = batch_new(1, &(struct profile_info){});
	struct stack_builder *builder = stack_builder_new(NULL, NULL, &(struct frame_filter){});
	struct sample_record record = {.kernel_frames = depth};
	uint64_t addresses[MAX_KERNEL_FRAMES] = {0x1234};
	struct raw_sample sample = {.record = &record, .kernel = addresses};
	const struct profile *profile = batch->profile;
	struct stack stack;
	loss_set losses;

	stack = profile_stack(profile, stack_build(builder, batch, NULL, &sample, &losses));
	stack_builder_free(builder);

	assert_int_equal(losses, is_cut ? LOSS_BIT(LOSS_KERNEL_CUT) : 0);
	assert_int_equal(stack.depth, depth + is_cut);
	assert_int_equal(profile_frame_kind(profile, stack.frames[0]), FRAME_KERNEL);
	assert_string_equal(profile_string(profile, profile_frame(profile, stack.frames[0])->name),
			    is_cut ? MARKER_UNKNOWN : "");
	assert_int_equal(profile_frame(profile, stack.frames[stack.depth - 1])->address, 0x1234);
}

TEST(a_kernel_stack_that_fills_its_room_is_marked_and_counted)
{
	assert_kernel_stack(MAX_KERNEL_FRAMES - 1, false);
	assert_kernel_stack(MAX_KERNEL_FRAMES, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_stack_that_fills_its_room_is_marked_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
