#include "output/summary.h"

#include "output/display.h"
#include "output/hot_list.h"

#define HOTTEST 10

char *summary_coverage(const struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	uint64_t total = profile_total_weight(profile);
	autofree char *found = display_weight(profile, total), *event = display_measure(profile);
	autofree char *accounted = display_weight(profile, info->accounted_ns);
	autofree char *losses = loss_describe_all(info, ", ");
	autofree char *end =
		xasprintf("%s%s.", *losses ? "lost or partial: " : "nothing lost", losses);

	if (!measure_is_time(&info->measure))
		return xasprintf("Coverage: %s %s in the profile; %s", found, event, end);
	if (!info->accounted_ns)
		return xasprintf("Coverage: %s in the profile; %s", found, end);
	return xasprintf("Coverage: %s in the profile, %s accounted by the kernel (%.1f%%); %s",
			 found, accounted, display_share(total, info->accounted_ns), end);
}

void summary_write(const struct profile *profile, FILE *out)
{
	autofree char *coverage = summary_coverage(profile);

	if (profile_sample_count(profile))
		hot_list_write(profile, &(struct ranking_query){.python_first = true}, HOTTEST,
			       out);
	else
		fputs("The profile has no samples.\n", out);
	fprintf(out, "\n%s\n", coverage);
}
