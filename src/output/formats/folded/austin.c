#include "output/formats/folded/austin.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/text_file.h"

#define USUAL_INTERVAL_US 100
#define MOST_US (INT64_MAX / NS_PER_US)

static int set_mode(struct austin *austin, const char *name, char **why)
{
	static const char *const names[] = {[AUSTIN_WALL] = "wall",
					    [AUSTIN_CPU] = "cpu",
					    [AUSTIN_FULL] = "full",
					    [AUSTIN_MEMORY] = "memory"};

	for (enum austin_mode mode = AUSTIN_WALL; mode < ARRAY_SIZE(names); mode++) {
		if (strcasecmp(name, names[mode]) != 0)
			continue;
		if (austin->has_samples && mode != austin->mode)
			return refuse(why,
				      "a run in another mode follows. Report on each by itself");
		austin->mode = mode;
		return 0;
	}
	return refuse(why, "Austin's mode '%.40s' is none of wall, cpu, full and memory", name);
}

/* Runs that were joined with cat each have a header. */
int austin_read_comment(struct austin *austin, char *comment, char **why)
{
	char *value = comment + 1, *key = text_file_trim(strsep(&value, ":"));
	uint64_t us;

	if (!value)
		return 0;
	value = text_file_trim(value);
	austin->has_header |= strcasecmp(key, "austin") == 0;
	if (austin->has_header && strcasecmp(key, "mode") == 0)
		return set_mode(austin, value, why);
	if (!austin->has_header || parse_number(value, 1, MOST_US, &us) < 0)
		return 0;
	if (strcasecmp(key, "interval") == 0)
		austin->interval_us = MIN(austin->interval_us ?: us, us);
	if (strcasecmp(key, "duration") == 0)
		austin->duration_us = MIN(austin->duration_us + us, MOST_US);
	return 0;
}

/* `f (a.py);L12` becomes `f (a.py:12);`, and `a.py:f;L12` becomes `a.py:f:12;`. */
static void join_line_frames(char *stack)
{
	for (char *mark = stack; (mark = strstr(mark, ";L")); mark++) {
		size_t digits = strspn(mark + 2, DIGITS);
		bool is_closed = mark > stack && mark[-1] == ')';
		char *colon = mark - is_closed;

		if (!digits || !strchr(";", mark[2 + digits]))
			continue;
		*colon = ':';
		memmove(colon + 1, mark + 2, digits);
		mark[1 + digits] = ';';
		if (is_closed)
			mark[digits] = ')';
	}
}

/* In full mode `,IDLE,MEMORY` follows the time; before Austin 3, ` ALLOCATED FREED`. */
static bool read_rest(const char *rest, const char **state)
{
	char idle[2];
	int length = 0;

	if (sscanf(rest, ",%1[01],%*[-0-9]%n", idle, &length) == 1)
		*state = *idle == '1' ? "idle" : "running";
	else if (sscanf(rest, " %*[0-9] %*[-0-9]%n", &length) < 0)
		length = 0;
	return !rest[length];
}

int austin_cut_metrics(struct austin *austin, char *line, struct austin_metrics *ret, char **why)
{
	bool is_memory = austin->mode == AUSTIN_MEMORY;
	char *blank = NULL, *rest;
	int64_t amount;

	for (char *c = strchr(line, '\0'); c-- > line && strchr(DIGITS ",- \t", *c);)
		if (*c == ' ' || *c == '\t')
			blank = c;
	if (!blank)
		return refuse(why, "it lacks the time or memory that ends each of Austin's lines");
	*ret = (struct austin_metrics){};
	amount = strtoll(blank, &rest, 10);
	if (rest == blank || !read_rest(rest, &ret->state) || (amount < 0 && !is_memory))
		return refuse(why, "'%.40s' is no number of %s", blank + 1,
			      is_memory ? "bytes" : "microseconds");

	if (__builtin_mul_overflow(MAX(amount, 0), is_memory ? 1 : NS_PER_US, &ret->weight) ||
	    amount == INT64_MAX)
		ret->weight = UINT64_MAX;
	austin->has_freed |= amount < 0;
	austin->has_samples = true;
	*blank = '\0';
	join_line_frames(line);
	return 0;
}

/* Once the lines of a stack are added up, so that their roundings aren't. */
static void count_periods(struct profile *profile)
{
	uint64_t period = profile_info(profile)->period;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		struct sample sample = *profile_sample(profile, i);

		sample.count = (TAKE(sample.weight, 0) + period / 2) / period ?: 1;
		profile_add_sample(profile, &sample);
	}
}

char *austin_finish(const struct austin *austin, const struct read_options *options,
		    struct profile *profile)
{
	struct profile_info *info = profile_edit_info(profile);
	const char *said = austin->mode == AUSTIN_CPU ? "cpu" : austin->mode ? "wall" : NULL;
	uint64_t total = profile_total_weight(profile);

	info->measure = measure_of(said ?: options->folded_mode ?: "wall", UNIT_NANOSECONDS);
	info->period = (austin->interval_us ?: USUAL_INTERVAL_US) * NS_PER_US;
	info->duration_ns = austin->duration_us * NS_PER_US;
	if (austin->mode == AUSTIN_MEMORY) {
		info->measure = measure_of("allocated-bytes", "bytes");
		info->period = 1;
	}
	count_periods(profile);

	if (austin->has_freed)
		return xstrdup("memory that was freed is left out");
	if (!said && !options->folded_mode)
		return xstrdup(
			"it lacks Austin's header, and is read as microseconds of wall time. If it is CPU time, add --folded-mode cpu; if it counts samples, -F");
	if (austin->mode == AUSTIN_WALL && total && total < info->duration_ns / 50)
		return xstrdup(
			"read as microseconds, it holds little of the run's time. If austin-compress made it, leave out --counts");
	return NULL;
}
