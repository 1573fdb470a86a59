#include "report/diff.h"

#include <errno.h>

#include "profile/rewrite.h"

/* A fraction, and what rounding has left over so far. */
struct scale {
	uint64_t times, over;
	uint64_t carried;
};

static bool move_to_base(const struct rewrite *rewrite, struct sample *sample)
{
	struct scale *scale = rewrite->context;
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

	*ret = profile_new(&info);
	rewrite_run(&(struct rewrite){.from = profile, .to = *ret});
	rewrite_run(&(struct rewrite){
		.from = base, .to = *ret, .sample = move_to_base, .context = &scale});
	return 0;
}
