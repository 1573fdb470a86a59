#include "output/summary.h"

#include <string.h>

#include "base/text.h"
#include "output/display.h"
#include "output/hot_list.h"
#include "output/pooled.h"
#include "output/tables/tables.h"
#include "profile/phase.h"

#define HOTTEST 10
#define COSTLIEST 5 /* requests */

/* Of the samples that have nothing but this marker. */
static uint64_t weigh_marker(const struct profile *profile, const char *marker)
{
	uint64_t weight = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct stack stack = profile_stack(profile, sample->stack);
		string_id name = stack.depth == 1 ? profile_frame(profile, *stack.frames)->name : 0;

		weight += strcmp(profile_string(profile, name), marker) == 0 ? sample->weight : 0;
	}
	return weight;
}

/* `without a stack: 12.0 MiB [before brood]; `, or nothing. */
static char *describe_unattributed(const struct profile *profile)
{
	static const char *const markers[] = {MARKER_BEFORE_BROOD, MARKER_INHERITED,
					      MARKER_UNKNOWN};
	autofree char *list = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++) {
		uint64_t weight = weigh_marker(profile, markers[i]);
		autofree char *amount = display_weight(profile, weight);
		autofree char *item = xasprintf("%s %s", amount, markers[i]);

		if (weight)
			text_list_add(&list, list ? "" : "without a stack: ", item);
	}
	return xasprintf("%s%s", list ?: "", list ? "; " : "");
}

char *summary_coverage(const struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	bool is_level = measure_is_level(&info->measure);
	uint64_t total = profile_total_weight(profile);
	uint64_t by_kernel = is_level ? info->accounted_bytes : info->accounted_ns;
	autofree char *found = display_weight(profile, total), *event = display_measure(profile);
	autofree char *accounted = display_weight(profile, by_kernel);
	autofree char *unattributed = is_level ? describe_unattributed(profile) : NULL;
	autofree char *losses = loss_describe_all(info, ", ");
	autofree char *end = xasprintf("%s%s%s.", unattributed ?: "",
				       *losses ? "lost or partial: " : "nothing lost", losses);

	if (!measure_is_time(&info->measure) && !is_level)
		return xasprintf("Coverage: %s %s in the profile; %s", found, event, end);
	if (!by_kernel)
		return xasprintf("Coverage: %s in the profile; %s", found, end);
	return xasprintf("Coverage: %s in the profile, %s accounted by the kernel (%.1f%%); %s",
			 found, accounted, display_share(total, by_kernel), end);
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
	autofree char *advice = pooled_advice(profile);

	if (advice)
		return xasprintf("%s%s%s", advice, separator, coverage);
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
