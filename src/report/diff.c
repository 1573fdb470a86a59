#include "report/diff.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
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

int profile_diff(struct diff_side now, struct diff_side before, struct profile **ret)
{
	const struct profile *profile = now.profile, *base = before.profile;
	struct profile_info info = *profile_info(profile);
	struct scale scale = {.times = info.duration_ns, .over = profile_info(base)->duration_ns};
	cleanup(matching_freep) struct matching *matching = NULL;

	if (!measure_equals(&info.measure, &profile_info(base)->measure))
		return -EMEDIUMTYPE;

	loss_add_all(&info, profile_info(base));
	info.base.scaling = SCALED_TO_DURATION;
	info.base.start_ns = profile_info(base)->start_ns;
	info.base.duration_ns = profile_info(base)->duration_ns;
	if (!scale.times || !scale.over) {
		info.base.scaling = SCALED_TO_TOTAL;
		scale.times = now.unfiltered_total;
		scale.over = before.unfiltered_total ?: 1;
	}
	if ((unsigned __int128)profile_total_weight(base) * scale.times / scale.over >= INT64_MAX)
		return -EOVERFLOW;
	scale.carried = scale.over / 2;

	matching = matching_new(base, profile);
	*ret = profile_new(&info);
	rewrite_run(&(struct rewrite){.from = profile,
				      .to = *ret,
				      .frame = match_frame,
				      .context = &(struct import){matching, SIDE_NOW, {}}});
	rewrite_run(&(struct rewrite){.from = base,
				      .to = *ret,
				      .sample = move_to_base,
				      .frame = match_frame,
				      .context = &(struct import){matching, SIDE_BASE, scale}});
	return 0;
}
