#include "output/summary.h"

#include "output/display.h"
#include "output/hot_list.h"
#include "output/tables/tables.h"
#include "profile/phase.h"

#define HOTTEST 10
#define COSTLIEST 5 /* requests */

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

/* Returns their sum. */
static uint64_t weigh_phases(const struct profile *profile, uint64_t *weights)
{
	uint64_t total = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		enum phase phase =
			phase_of_name(profile_label_text(profile, sample->labels, LABEL_PHASE));

		weights[phase] += sample->weight;
		total += phase ? sample->weight : 0;
	}
	return total;
}

/* The coverage line, and after it what the filters have kept. */
static char *describe_extent(const struct profile *profile, const char *separator)
{
	uint64_t total = profile_total_weight(profile), whole = profile_info(profile)->whole;
	autofree char *coverage = summary_coverage(profile);
	autofree char *kept = display_weight(profile, total), *all = display_weight(profile, whole);

	if (!whole)
		return TAKE_PTR(coverage);
	return xasprintf("%s%sThe filters keep %.1f%% of the whole: %s of %s.", coverage, separator,
			 display_share(total, whole), kept, all);
}

char *summary_caption(const struct profile *profile, const char *separator)
{
	static const char *const words[PHASE_COUNT] = {
		[PHASE_COMPILED] = "compiled",		 [PHASE_INTERPRETED] = "interpreted",
		[PHASE_JIT] = "warm-up [jit]",		 [PHASE_GC] = "collecting [gc]",
		[PHASE_NATIVE] = "in C without the GIL", [PHASE_UNKNOWN] = "unknown",
	};
	uint64_t weights[PHASE_COUNT] = {}, total = weigh_phases(profile, weights);
	autofree char *coverage = describe_extent(profile, separator);
	autofree char *amount = display_weight(profile, total);
	autofree char *line = xasprintf("Phases: of %s", amount);

	if (!total)
		return TAKE_PTR(coverage);
	for (enum phase phase = PHASE_COMPILED; phase < PHASE_COUNT; phase++)
		if (phase <= PHASE_GC || weights[phase])
			free(TAKE(line,
				  xasprintf("%s, %.1f%% %s", line,
					    display_share(weights[phase], total), words[phase])));
	return xasprintf("%s.%s%s", line, separator, coverage);
}

static void write_list(const struct profile *profile, const struct format_options *options,
		       FILE *out)
{
	struct ranking_query query = listing_query(&options->listing, CHARGE_PYTHON);
	size_t limit = options->listing.limit;

	if (options->groups.is_given)
		table_write_groups(profile, &options->groups, limit ?: HOTTEST, out);
	else
		table_write_requests(profile, limit ?: COSTLIEST, out);
	hot_list_write(profile, &query, limit ?: HOTTEST, out);
}

void summary_write(const struct profile *profile, const struct format_options *options, FILE *out)
{
	autofree char *caption = summary_caption(profile, "\n");

	if (!profile_sample_count(profile) && !options->calls)
		fputs("The profile has no samples.\n", out);
	else if (!tables_write_answer(profile, options, out))
		write_list(profile, options, out);
	fprintf(out, "\n%s\n", caption);
}
