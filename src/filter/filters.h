/* The filters of `report`, `record` and `top`: which samples are shown, and with which frames. */
#pragma once

#include "profile/filter.h"

/* A zeroed one changes nothing. For the patterns see output/pattern.h. */
struct filters {
	/* These leave samples out. */
	string_list where; /* see where.h */
	bool no_idle;
	string_list focus;

	/* These change no total. */
	string_list hidden;
	bool app_only;
	string_list own_code;
};

void filters_clear(struct filters *filters);

/* Whether any of them leaves samples out. */
bool filters_select_any(const struct filters *filters);

/* Replaces the profile by the samples that pass, and notes the total before as its `whole`. */
void filters_select_samples(const struct filters *filters, struct profile **profile);

/* Replaces it by one without the frames that these drop, after those that `frames` does if set. */
void filters_drop_frames(const struct filters *filters, const struct frame_filter *frames,
			 struct profile **profile);

/* Both, in that order, so that --focus on a native function leads to its Python callers. */
void filters_apply(const struct filters *filters, const struct frame_filter *frames,
		   struct profile **profile);

/* Warns of each that matches nothing in a profile to which none has been applied. */
void filters_warn(const struct filters *filters, const struct profile *profile);

/* Warns if they have left nothing of a profile, and returns whether it did. */
bool filters_warn_of_emptiness(const struct profile *filtered);
