#include "top/window.h"

#include <string.h>

#include "profile/join.h"

void window_clear(struct window *window)
{
	array_each(slice, &window->slices)
		profile_free(*slice);
	array_free(&window->slices);
}

static bool is_too_full(const struct window *window)
{
	uint64_t ns = 0;
	size_t bytes = 0;

	if (measure_is_level(&profile_info(window->slices.items[0])->measure))
		return true;
	array_each(slice, &window->slices) {
		ns += profile_info(*slice)->duration_ns;
		bytes += profile_memory(*slice);
	}
	/* Slices are never quite as long as planned, so the oldest stays while half of it fits. */
	ns -= profile_info(window->slices.items[0])->duration_ns / 2;
	return ns > window->length_ns || bytes > window->max_bytes;
}

void window_add(struct window *window, struct profile *slice)
{
	array_push(&window->slices, slice);
	while (window->slices.count > 1 && is_too_full(window)) {
		profile_free(window->slices.items[0]);
		memmove(window->slices.items, window->slices.items + 1,
			--window->slices.count * sizeof(struct profile *));
	}
}

struct profile *window_join(const struct window *window)
{
	cleanup(join_freep) struct join *join = join_new(&(struct join_options){});

	/* This can't fail: all measure the same thing, and none for long enough to overflow. */
	array_each(slice, &window->slices)
		join_add(join, *slice);
	return join_finish(join);
}
