#include "top/window.h"

#include <string.h>

#include "profile/rewrite.h"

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

static void copy_frame(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	struct frame frame = rewrite_import_frame(rewrite, id);

	array_push(out, profile_add_frame(rewrite->to, &frame));
}

struct profile *window_join(const struct window *window)
{
	struct profile *joined = profile_new(profile_info(window->slices.items[0]));
	struct profile_info *sum = profile_edit_info(joined);

	array_each(slice, &window->slices) {
		const struct profile_info *info = profile_info(*slice);

		rewrite_run(&(struct rewrite){.from = *slice, .to = joined, .frame = copy_frame});
		if (slice == window->slices.items)
			continue;
		sum->duration_ns += info->duration_ns;
		sum->accounted_ns += info->accounted_ns;
		for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
			sum->losses[loss] += info->losses[loss];
	}
	return joined;
}
