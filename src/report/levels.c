#include "report/levels.h"

#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "profile/rewrite.h"

bool level_is_placed(const struct profile *profile)
{
	return profile_info(profile)->start_ns && *profile_info(profile)->host;
}

static uint64_t end_of(const struct profile_info *info)
{
	return info->start_ns + info->duration_ns;
}

/* A daemon's profiles may overlap by a little, since the clock of the day can be set. */
static bool follows(const struct profile_info *later, const struct profile_info *earlier)
{
	uint64_t leeway = MIN(later->duration_ns, earlier->duration_ns) / 10;

	return strcmp(later->host, earlier->host) == 0 && later->start_ns > earlier->start_ns &&
	       later->start_ns >= end_of(earlier) - leeway;
}

/* A selected process that has ended is shown as it was last seen. */
static bool outdates(const struct level *level, const struct level *other)
{
	if (level->is_wanted != other->is_wanted)
		return level->is_wanted;
	return follows(profile_info(level->profile), profile_info(other->profile));
}

void levels_add(level_list *levels, struct level level)
{
	bool is_outdated = false;
	size_t kept = 0;

	array_each(other, levels) {
		is_outdated |= outdates(other, &level);
		if (outdates(&level, other))
			profile_free(other->profile);
		else
			levels->items[kept++] = *other;
	}
	levels->count = kept;
	if (is_outdated)
		profile_free(level.profile);
	else
		array_push(levels, level);
}

struct process_key {
	char host[sizeof((struct profile_info){}.host)];
	int64_t pid;
};

/* Processes are numbered as they are met, so those of later profiles have the low numbers. */
struct sightings {
	struct interner processes;
	uint32_t in_later_profiles;
};

static bool is_last_sighting(const struct rewrite *rewrite, uint32_t index)
{
	const struct profile *profile = rewrite->from;
	struct sightings *sightings = rewrite->context;
	labels_id labels = profile_sample(profile, index)->labels;
	struct process_key key = {.pid = profile_label_number(profile, labels, LABEL_PID)};

	strcpy(key.host, profile_info(profile)->host);
	return interner_add(&sightings->processes, &key, sizeof(key)) >=
	       sightings->in_later_profiles;
}

static int last_first(const void *left, const void *right)
{
	const struct level *a = left, *b = right;

	return COMPARE(end_of(profile_info(b->profile)), end_of(profile_info(a->profile)))
		       ?: COMPARE(a->input, b->input);
}

void levels_settle(level_list *levels)
{
	struct sightings sightings = {};

	array_sort(levels, last_first);
	array_each(level, levels) {
		struct rewrite rewrite = {.from = level->profile,
					  .to = profile_new(profile_info(level->profile)),
					  .keeps = is_last_sighting,
					  .context = &sightings};

		sightings.in_later_profiles = interner_count(&sightings.processes);
		rewrite_run(&rewrite);
		/* The kernel's figure is for all processes together. */
		if (profile_total_weight(rewrite.to) != profile_total_weight(rewrite.from))
			profile_edit_info(rewrite.to)->accounted_bytes = 0;
		profile_free(TAKE(level->profile, rewrite.to));
	}
	interner_clear(&sightings.processes);
}

void levels_clear(level_list *levels)
{
	array_each(level, levels)
		profile_free(level->profile);
	array_free(levels);
}
