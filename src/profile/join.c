#include "profile/join.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "profile/joined_times.h"
#include "profile/rewrite.h"

/* Slices multiply the samples, so a large profile gets fewer of them. */
#define MOST_SLICES 400
#define FEWEST_SLICES 24
#define MOST_SLICED_SAMPLES 1500000

struct join {
	struct join_options options;
	struct profile *sum;
	struct interner hosts;
	struct joined_times times;
	uint64_t whole; /* what all had before any filter */
	bool has_filtered;
	bool mixed_periods, lacks_start, lacks_duration, lacks_accounting, lacks_times;
};

/* One profile on its way into the sum. */
struct addend {
	bool *wanted; /* by labels */
	uint32_t slice;
};

struct join *join_new(const struct join_options *options)
{
	struct join *join = xnew(struct join);

	join->options = *options;
	return join;
}

void join_free(struct join *join)
{
	if (!join)
		return;
	profile_free(join->sum);
	interner_clear(&join->hosts);
	joined_times_clear(&join->times);
	free(join);
}

static void rewrite_sum(struct join *join, bool (*change)(const struct rewrite *, struct sample *),
			void *context)
{
	cleanup(profile_freep) struct profile *old = join->sum;
	autofree uint32_t *indexes = xcalloc(profile_sample_count(old), sizeof(*indexes));

	join->sum = profile_new(profile_info(old));
	rewrite_run(&(struct rewrite){.from = old,
				      .to = join->sum,
				      .sample = change,
				      .context = context,
				      .new_indexes = indexes});
	joined_times_move(&join->times, indexes);
}

static bool widen_slice(const struct rewrite *rewrite, struct sample *sample)
{
	sample->slice /= *(const uint64_t *)rewrite->context;
	return true;
}

static void bound_history(struct join *join)
{
	struct history *history = join->options.history;
	size_t most = MOST_SLICES;
	uint64_t factor;

	if (profile_sample_count(join->sum) > MOST_SLICED_SAMPLES)
		most = MIN(most, MAX(history->slices.count / 2, FEWEST_SLICES));
	factor = history_shrink(history, most);
	if (factor > 1)
		rewrite_sum(join, widen_slice, &factor);
}

/* Levels are of one time, so the time that they were watched for doesn't add up either. */
static uint64_t joined_duration(const struct profile_info *a, const struct profile_info *b)
{
	if (!measure_is_level(&a->measure))
		return a->duration_ns + b->duration_ns;
	return MIN(MAX(a->start_ns + a->duration_ns, b->start_ns + b->duration_ns) -
			   MIN(a->start_ns, b->start_ns),
		   INT64_MAX);
}

static void add_info(struct join *join, const struct profile_info *info)
{
	struct profile_info *sum = profile_edit_info(join->sum);

	join->mixed_periods |= info->period != sum->period;
	join->lacks_start |= !info->start_ns;
	join->lacks_duration |= !info->duration_ns;
	sum->period = MIN(sum->period, info->period);
	sum->duration_ns = joined_duration(sum, info);
	sum->start_ns = MIN(sum->start_ns, info->start_ns);
	sum->accounted_ns += info->accounted_ns;
	sum->accounted_bytes += info->accounted_bytes;
	if (*info->host)
		interner_add(&join->hosts, info->host, strlen(info->host));
	loss_add_all(sum, info);
}

static bool take_sample(const struct rewrite *rewrite, struct sample *sample)
{
	const struct addend *addend = rewrite->context;

	sample->slice = addend->slice;
	return addend->wanted[sample->labels];
}

static void add_times(struct join *join, const struct profile *profile, const uint32_t *indexes)
{
	if (!profile_sample_count(profile))
		return;
	join->lacks_times |= !profile_timeline(profile);
	if (!join->lacks_times && !join->mixed_periods)
		profile_edit_info(join->sum)->losses[LOSS_TIMELINE] +=
			joined_times_add(&join->times, profile, indexes);
}

int join_add(struct join *join, const struct profile *profile)
{
	const struct join_options *options = &join->options;
	const struct profile_info *info = profile_info(profile);
	autofree bool *wanted = xcalloc(profile_labels_count(profile), sizeof(*wanted));
	autofree uint32_t *indexes = xcalloc(profile_sample_count(profile), sizeof(*indexes));
	struct addend addend = {.wanted = wanted};

	if (!join->sum)
		join->sum = profile_new(&(struct profile_info){.measure = info->measure,
							       .period = info->period,
							       .start_ns = info->start_ns});
	if (!measure_equals(&profile_info(join->sum)->measure, &info->measure))
		return -EMEDIUMTYPE;
	if (!profile_has_room(join->sum, profile_total_count(profile),
			      profile_total_weight(profile)) ||
	    info->duration_ns > INT64_MAX - profile_info(join->sum)->duration_ns)
		return -EOVERFLOW;

	add_info(join, info);
	join->has_filtered |= info->whole != 0;
	join->whole = MIN(join->whole + MAX(info->whole, profile_total_weight(profile)), INT64_MAX);
	join->lacks_accounting |=
		profile_sample_count(profile) && !info->accounted_ns && !info->accounted_bytes;
	for (labels_id id = 0; id < profile_labels_count(profile); id++) {
		wanted[id] = !options->selects || options->selects(profile, id, options->context);
		/* The kernel's figure is for all processes together. */
		join->lacks_accounting |= !wanted[id];
	}

	if (options->history)
		addend.slice = history_add(options->history, info->start_ns, info->duration_ns);
	rewrite_run(&(struct rewrite){.from = profile,
				      .to = join->sum,
				      .sample = take_sample,
				      .context = &addend,
				      .new_indexes = indexes});
	add_times(join, profile, indexes);
	if (options->history)
		bound_history(join);
	return 0;
}

const struct profile *join_peek(const struct join *join)
{
	return join->sum;
}

/* What rounding takes from one sample goes to the next, or rare stacks would be undercounted. */
static bool recount(const struct rewrite *rewrite, struct sample *sample)
{
	uint64_t period = profile_info(rewrite->to)->period, *carried = rewrite->context;

	sample->count = (sample->weight + *carried) / period;
	*carried = (sample->weight + *carried) % period;
	return true;
}

struct profile *join_finish(struct join *join)
{
	struct profile_info *info;

	if (!join->sum)
		return NULL;
	if (join->mixed_periods)
		rewrite_sum(join, recount, &(uint64_t){profile_info(join->sum)->period / 2});
	else if (!join->lacks_times)
		joined_times_finish(&join->times, join->sum);

	info = profile_edit_info(join->sum);
	if (join->has_filtered)
		info->whole = join->whole;
	if (join->lacks_duration || (join->lacks_start && measure_is_level(&info->measure)))
		info->duration_ns = 0;
	if (join->lacks_accounting)
		info->accounted_ns = info->accounted_bytes = 0;
	if (join->options.history && (join->lacks_start || join->lacks_duration))
		history_clear(join->options.history);

	if (interner_count(&join->hosts) == 1)
		snprintf(info->host, sizeof(info->host), "%s",
			 (const char *)interner_get(&join->hosts, 0, NULL));
	else if (interner_count(&join->hosts))
		snprintf(info->host, sizeof(info->host), "%u hosts", interner_count(&join->hosts));
	return TAKE_PTR(join->sum);
}
