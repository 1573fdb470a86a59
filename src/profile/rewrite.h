/* Copying a profile while changing it, as symbolizing, joining and the frame options do. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "profile/profile.h"

typedef ARRAY(frame_id) frame_list;

struct rewrite {
	const struct profile *from;
	struct profile *to;

	/* If set, these are copied in place of the samples of `from`, whose numbers they use. */
	const struct sample *only;
	size_t only_count;

	/* If set, says by its index whether a sample is copied. */
	bool (*keeps)(const struct rewrite *rewrite, uint32_t index);

	/* If set, may change a sample's amounts and slice, or return false to leave it out. */
	bool (*sample)(const struct rewrite *rewrite, struct sample *sample);

	/*
	 * If set, called once for each frame of `from` that is on a stack. Appends the frames of
	 * `to` that take its place, outermost first; none drops it.
	 */
	void (*frame)(const struct rewrite *rewrite, frame_id id, frame_list *out);

	/*
	 * If set beside `frame`, asked about each call from one frame of `from` to another. True
	 * leaves out the last of the frames that took the caller's place.
	 */
	bool (*is_wrapper)(const struct rewrite *rewrite, frame_id caller, frame_id callee);

	/* If set in place of `frame`, fills an empty list with the frames of `to` for a stack. */
	void (*stack)(const struct rewrite *rewrite, struct stack stack, frame_list *out);

	/* If set beside either, the marker that stands in for a stack with no frames left. */
	const char *if_empty;
	void *context;

	/* If set, gets the index in `to` of each sample, or NO_SAMPLE. Times are then not copied.
	 */
	uint32_t *new_indexes;
};

/*
 * Adds the samples of `from` to `to`. What happens to frames changes no total. Their times go with
 * them if `to` was empty and `only` isn't set; otherwise `to` is left with no times.
 */
void rewrite_run(const struct rewrite *rewrite);

struct profile *profile_copy(const struct profile *profile);

/* A frame of `from` with its strings and mapping in `to`, ready to be changed and added. */
struct frame rewrite_import_frame(const struct rewrite *rewrite, frame_id id);
