#include "runtime/cpython/thread_stacks.h"

#include <sys/param.h>

#include "runtime/variables.h"

/* A thread may be running. Its frames are kept as far as a second reading finds the same. */
static void read_thread(struct target *target, struct code_cache *cache, uint64_t state,
			struct suspended_list *list)
{
	struct suspended_stack stack = {
		.ident = read_word(target, state + target->layout->thread_id)};
	autoarray python_frames frames = {};
	autoarray python_frames again = {};
	size_t same = 0;

	memory_cache_refresh(&target->memory);
	frames_read_from(target, cache, thread_leaf(target, state), 0, &frames);
	memory_cache_refresh(&target->memory);
	frames_read_from(target, cache, thread_leaf(target, state), 0, &again);

	for (; same < MIN(frames.count, again.count); same++) {
		struct python_frame *frame = &frames.items[same];

		if (frame->code != again.items[same].code)
			break;
		frame->entry =
			variables_agreed(cache->variables, frame->entry, again.items[same].entry);
	}
	frames.count = same;
	if (frames.count)
		suspended_list_add(list, stack, "", "", &frames);
}

void thread_stacks_read(struct target *target, struct code_cache *cache,
			struct suspended_list *list)
{
	autoarray address_list states = {};

	read_thread_states(target, &states);
	array_each(state, &states)
		read_thread(target, cache, *state, list);
}
