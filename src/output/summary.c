#include "output/summary.h"

#include <inttypes.h>

#include "base/memstream.h"
#include "output/display.h"
#include "output/ranking.h"

#define HOTTEST 10

static void write_losses(const struct profile_info *info, FILE *out)
{
	bool any = false;

	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		autofree char *text = loss_describe(loss, info->losses[loss]);

		if (!info->losses[loss])
			continue;
		fprintf(out, "%s %s", any ? "," : "; lost or partial:", text);
		any = true;
	}
	for (size_t i = 0; i < OTHER_LOSS_COUNT && info->other_losses[i].count; i++) {
		fprintf(out, "%s %" PRIu64 " for a reason that a later brood calls %s",
			any ? "," : "; lost or partial:", info->other_losses[i].count,
			info->other_losses[i].name);
		any = true;
	}
	fputs(any ? "." : "; nothing lost.", out);
}

static void write_coverage(const struct profile *profile, FILE *out)
{
	const struct profile_info *info = profile_info(profile);
	uint64_t total = profile_total_weight(profile);
	autofree char *found = display_weight(profile, total);
	autofree char *accounted = display_weight(profile, info->accounted_ns);
	autofree char *event = display_measure(profile);

	if (!measure_is_time(&info->measure))
		fprintf(out, "Coverage: %s %s in the profile", found, event);
	else if (!info->accounted_ns)
		fprintf(out, "Coverage: %s in the profile", found);
	else
		fprintf(out, "Coverage: %s in the profile, %s accounted by the kernel (%.1f%%)",
			found, accounted, display_share(total, info->accounted_ns));
	write_losses(info, out);
}

char *summary_coverage(const struct profile *profile)
{
	char *line = NULL;
	size_t size;
	FILE *stream = memstream_open(&line, &size);

	write_coverage(profile, stream);
	fclose(stream);
	return line;
}

void summary_write(const struct profile *profile, FILE *out)
{
	if (profile_sample_count(profile))
		ranking_write(profile, RANKING_PYTHON_FIRST, HOTTEST, out);
	else
		fputs("The profile has no samples.\n", out);
	fputc('\n', out);
	write_coverage(profile, out);
	fputc('\n', out);
}
