#include "report/diff.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "profile/joined_times.h"
#include "profile/rewrite.h"
#include "report/matching.h"

/* A fraction, and what rounding has left over so far. */
struct scale {
	uint64_t times, over;
	uint64_t carried;
};

/* One side on its way into the comparison. */
struct import {
	const struct matching *matching;
	enum side side;
	struct scale scale;
};

static void match_frame(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	const struct import *import = rewrite->context;
	const char *path = matching_path(import->matching, import->side, id);
	struct frame frame = rewrite_import_frame(rewrite, id);
	struct mapping mapping = *profile_mapping(rewrite->to, frame.mapping);

	if (mapping.kind == FRAME_PYTHON) {
		frame.file = profile_add_string(rewrite->to, path);
		frame.name = profile_add_string(rewrite->to,
						matching_name(import->matching, import->side, id));
	} else {
		/* In a folded file, the root frame `worker (4720)` has its ID for a library. */
		mapping.path =
			path[strspn(path, DIGITS)] ? profile_add_string(rewrite->to, path) : 0;
		frame.mapping = profile_add_mapping(rewrite->to, &mapping);
	}
	array_push(out, profile_add_frame(rewrite->to, &frame));
}

static bool move_to_base(const struct rewrite *rewrite, struct sample *sample)
{
	struct scale *scale = &((struct import *)rewrite->context)->scale;
	unsigned __int128 scaled =
		(unsigned __int128)sample->weight * scale->times + scale->carried;

	sample->base = scaled / scale->over;
	scale->carried = scaled % scale->over;
	sample->count = sample->weight = 0;
	return true;
}

static int choose_scale(struct diff_side now, struct diff_side before, enum base_scaling *scaling,
			struct scale *ret)
{
	struct scale scale = {.times = profile_info(now.profile)->duration_ns,
			      .over = profile_info(before.profile)->duration_ns};
	bool has_durations = scale.times && scale.over;

	if (*scaling == NOT_COMPARED && measure_is_level(&profile_info(now.profile)->measure))
		*scaling = NOT_SCALED;
	if (*scaling == NOT_COMPARED)
		*scaling = has_durations ? SCALED_TO_DURATION : SCALED_TO_TOTAL;
	if (*scaling == SCALED_TO_DURATION && !has_durations)
		return -ENODATA;
	if (*scaling == SCALED_TO_TOTAL)
		scale = (struct scale){now.unfiltered_total, .over = before.unfiltered_total ?: 1};
	if (*scaling == NOT_SCALED)
		scale = (struct scale){.times = 1, .over = 1};
	if ((unsigned __int128)profile_total_weight(before.profile) * scale.times / scale.over >=
	    INT64_MAX)
		return -EOVERFLOW;
	scale.carried = scale.over / 2;
	*ret = scale;
	return 0;
}

/* Its times tell how much of a change is noise, but only if they are whole. */
static void add_side(const struct profile *profile, struct import import, struct profile *to,
		     struct joined_times *times)
{
	autofree uint32_t *indexes = xcalloc(profile_sample_count(profile), sizeof(*indexes));

	rewrite_run(&(struct rewrite){.from = profile,
				      .to = to,
				      .sample = import.side == SIDE_BASE ? move_to_base : NULL,
				      .frame = match_frame,
				      .context = &import,
				      .new_indexes = indexes});
	times->series = import.side;
	if (profile_timeline(profile) && !profile_info(profile)->losses[LOSS_TIMELINE])
		profile_edit_info(to)->losses[LOSS_TIMELINE] +=
			joined_times_add(times, profile, indexes);
}

int profile_diff(struct diff_side now, struct diff_side before, enum base_scaling scaling,
		 struct profile **ret)
{
	const struct profile_info *base = profile_info(before.profile);
	struct profile_info info = *profile_info(now.profile);
	cleanup(matching_freep) struct matching *matching = NULL;
	struct joined_times times = {};
	struct scale scale;
	int r;

	if (!measure_equals(&info.measure, &base->measure))
		return -EMEDIUMTYPE;
	r = choose_scale(now, before, &scaling, &scale);
	if (r < 0)
		return r;

	loss_add_all(&info, base);
	info.base = (struct base_info){
		.scaling = scaling,
		.factor = (double)scale.times / (double)scale.over,
		.start_ns = base->start_ns,
		.duration_ns = base->duration_ns,
		.period = base->period,
	};
	matching = matching_new(before.profile, now.profile);
	*ret = profile_new(&info);
	add_side(now.profile, (struct import){matching, SIDE_NOW, {}}, *ret, &times);
	profile_edit_info(*ret)->base.first_track = timeline_track_count(times.timeline);
	add_side(before.profile, (struct import){matching, SIDE_BASE, scale}, *ret, &times);
	joined_times_finish(&times, *ret);
	return 0;
}
