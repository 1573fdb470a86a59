/* A sound process of any version, with the input as damage: a place and a byte, again and again. */
#include <assert.h>

#include "unit/runtime/cpython/walker.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void walk_damaged(const struct cpython_layout *layout, struct cursor damage)
{
	struct sampled sampled = {.thread = {.wants_gil = true}};
	struct python_thread *thread = &sampled.thread;
	cleanup(mock_clear) struct mock mock = mock_process(layout, 3);
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	uint8_t change[3];
	frame_id frame;

	while (cursor_read(&damage, change, sizeof(change)))
		mock.memory.items[(size_t)(change[0] << 8 | change[1]) % mock.memory.count] =
			change[2];

	reads.allowed = 8192;
	thread->stack_end = MEMORY_START + mock.memory.count;
	thread->futex = mock.code + MUSL_WAITER_FUTEX;
	walk_memory(&(struct target){mock.memory.items, mock.memory.count, code}, layout, &sampled);

	assert(reads.made <= reads.allowed + 32);
	assert(thread->frame_count <= MAX_PYTHON_FRAMES);
	assert(!thread->frame_count || !(thread->flags & (SAMPLE_NO_THREAD | SAMPLE_NO_FRAMES)));
	for (size_t i = 0; i < thread->frame_count; i++)
		assert(code_table_frame(code, &thread->frames[i], profile, &frame) ||
		       !thread->frames[i].code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cpython_build build;

	if (size && cpython_build_at(data[0] % 32, &build))
		walk_damaged(&build.layout, cursor_of(data + 1, size - 1));
	return 0;
}
