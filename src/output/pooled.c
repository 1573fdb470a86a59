#include "output/pooled.h"

#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "base/interner.h"
#include "output/display.h"

#define LEAST_PERIODS 4 /* of growth, or else chance decides which kind has the most */

/* Outside a comparison, all that brood has seen being touched is growth. */
static double growth_of(const struct sample *sample)
{
	return (double)sample->weight - (double)sample->base;
}

static bool is_kind(const struct profile *profile, const struct sample *sample, const char *kind)
{
	return strcmp(profile_label_text(profile, sample->labels, LABEL_MEMORY), kind) == 0;
}

static double growth_of_kind(const struct profile *profile, const char *kind)
{
	double growth = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		if (is_kind(profile, profile_sample(profile, i), kind))
			growth += growth_of(profile_sample(profile, i));
	return growth;
}

struct grower {
	int64_t pid;
	double growth;
	bool runs_python;
};

static bool has_python_code(const struct profile *profile, const struct sample *sample)
{
	struct stack stack = profile_stack(profile, sample->stack);

	for (size_t i = 0; i < stack.depth; i++)
		if (profile_frame_kind(profile, stack.frames[i]) == FRAME_PYTHON &&
		    profile_frame(profile, stack.frames[i])->file)
			return true;
	return false;
}

static int by_growth(const void *left, const void *right)
{
	const struct grower *a = left, *b = right;

	return COMPARE(b->runs_python, a->runs_python) ?: COMPARE(b->growth, a->growth);
}

/* The process whose pooled memory has grown most: of those that run Python, if any do. */
static struct grower find_grower(const struct profile *profile)
{
	cleanup(interner_clear) struct interner pids = {};
	autoarray ARRAY(struct grower) growers = {}; /* numbered like `pids` */

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		int64_t pid = profile_label_number(profile, sample->labels, LABEL_PID);
		uint32_t index = interner_add(&pids, &pid, sizeof(pid));

		if (index == growers.count)
			array_push(&growers, (struct grower){.pid = pid});
		if (is_kind(profile, sample, MEMORY_POOLED))
			growers.items[index].growth += growth_of(sample);
		growers.items[index].runs_python |= has_python_code(profile, sample);
	}
	array_sort(&growers, by_growth);
	return growers.items[0];
}

char *pooled_advice(const struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *amount = NULL, *command = NULL;
	struct grower grower;
	double pooled;

	if (!measure_is_level(&info->measure))
		return NULL;
	pooled = growth_of_kind(profile, MEMORY_POOLED);
	if (pooled <= growth_of_kind(profile, MEMORY_OWN) ||
	    pooled < LEAST_PERIODS * (double)info->period)
		return NULL;
	amount = display_weight(profile, (uint64_t)pooled);
	grower = find_grower(profile);
	if (grower.runs_python && grower.growth > 0)
		command = xasprintf(" While the process runs, `sudo brood heap -p %" PRId64
				    " -d 30s` shows what holds them.",
				    grower.pid);
	return xasprintf(
		"Most of the growth, %s, is pooled: small objects share those pages, so the lines may mislead.%s",
		amount, command ?: "");
}
