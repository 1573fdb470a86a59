#include "runtime/cpython/thread_stacks.h"

#include <sys/param.h>

#include "runtime/variables.h"

#define MAX_THREADS 65536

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
	const struct cpython_layout *layout = target->layout;
	autoarray address_list interpreters = {};
	autoarray address_list states = {};

	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		read_linked_list(target,
				 read_word(target, *interpreter + layout->interpreter_threads),
				 layout->thread_next, 0, MAX_THREADS, &states);
	array_each(state, &states)
		read_thread(target, cache, *state, list);
}
