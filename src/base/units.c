#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/text.h"

#define LONGEST_DURATION_NS (100 * 365.25 * 86400 * NS_PER_S)

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return timespec_to_ns(now);
}

uint64_t timespec_to_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

double ns_to_seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

struct timespec ns_to_timespec(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

/* Tables of these go from small to large. */
struct unit {
	double worth;
	const char *names[6]; /* the first is the one to show */
};

static const struct unit time_units[] = {
	{1e6, {"millisecond", "ms", "msec"}},
	{1e9, {"second", "s", "sec"}},
	{60e9, {"minute", "m", "min"}},
	{3600e9, {"hour", "h", "hr"}},
	{86400e9, {"day", "d"}},
	{604800e9, {"week", "w", "wk"}},
	{},
};

static const struct unit size_units[] = {
	{1, {"bytes", "b", "byte", ""}},
	{0x1p10, {"KiB", "k", "ki", "kb", "kilobyte", "kibibyte"}},
	{0x1p20, {"MiB", "m", "mi", "mb", "megabyte", "mebibyte"}},
	{0x1p30, {"GiB", "g", "gi", "gb", "gigabyte", "gibibyte"}},
	{0x1p40, {"TiB", "t", "ti", "tb", "terabyte", "tebibyte"}},
	{},
};

/* Returns the unit that follows, or NULL. strtod() alone would take signs, exponents and "inf". */
static const char *take_count(const char *text, double *count)
{
	char *end;

	*count = strtod(text, &end);
	return end > text && end == text + strspn(text, DIGITS ".") ? end + strspn(end, " ") : NULL;
}

/* A name of more than one letter has a plural. */
static bool is_called(const char *name, const char *word, size_t length)
{
	size_t size = strlen(name);

	return (length == size || (length == size + 1 && size > 1 && (word[size] | 0x20) == 's')) &&
	       strncasecmp(word, name, size) == 0;
}

/* Takes a number and its unit, and adds them to `sum`. Returns the unit, or NULL. */
static const struct unit *take_amount(const char **text, const struct unit *units, double *sum)
{
	double count;
	const char *word = take_count(*text, &count);
	size_t length = word ? strcspn(word, DIGITS " ,.") : 0;

	for (const struct unit *unit = units; word && unit->worth; unit++) {
		for (size_t i = 0; i < ARRAY_SIZE(unit->names) && unit->names[i]; i++) {
			if (is_called(unit->names[i], word, length)) {
				*text = word + length;
				*sum += count * unit->worth;
				return unit;
			}
		}
	}
	return NULL;
}

/* Each part has a smaller unit than the one before. */
static int add_times(const char *text, double *sum)
{
	for (const struct unit *unit, *before = NULL;; before = unit) {
		unit = take_amount(&text, time_units, sum);
		if (!unit || (before && unit >= before))
			return -EINVAL;
		if (!*text)
			return 0;
		text += strspn(text, ", ");
		text += strncasecmp(text, "and ", 4) == 0 ? 4 : 0;
	}
}

int parse_duration(const char *text, uint64_t *ns)
{
	double count, sum = 0;
	const char *rest = take_count(text, &count);

	if (rest && !*rest)
		sum = count * NS_PER_S;
	else if (add_times(text, &sum) < 0)
		return -EINVAL;
	if (sum > LONGEST_DURATION_NS)
		return -ERANGE;
	*ns = (uint64_t)__builtin_round(sum);
	return 0;
}

int parse_size(const char *text, uint64_t *bytes)
{
	double sum = 0;

	if (!take_amount(&text, size_units, &sum) || *text)
		return -EINVAL;
	if (sum >= 0x1p63)
		return -ERANGE;
	*bytes = (uint64_t)sum;
	return 0;
}

int parse_count(const char *text, const char *unit, uint64_t *number)
{
	double count;
	const char *rest = take_count(text, &count);
	double scale = !rest ? 0 : *rest == 'k' || *rest == 'K' ? 1e3 : *rest == 'M' ? 1e6 : 1;

	if (!rest || (scale == 1 && strchr(text, '.')))
		return -EINVAL;
	rest += scale > 1;
	if (*rest && strcasecmp(rest, unit) != 0)
		return -EINVAL;
	if (count * scale >= 0x1p53)
		return -ERANGE;
	*number = (uint64_t)__builtin_round(count * scale);
	return 0;
}

int parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
	uint64_t value;

	if (!*text || text[strspn(text, DIGITS)])
		return -EINVAL;
	errno = 0;
	value = strtoull(text, NULL, 10);
	if (errno || value < least || value > most)
		return -ERANGE;
	*number = value;
	return 0;
}

/* The largest that leaves no fraction, up to `most`. */
static const struct unit *unit_for(uint64_t amount, const struct unit *units, double most)
{
	while (units[1].worth && units[1].worth <= most && amount % (uint64_t)units[1].worth == 0)
		units++;
	return units;
}

char *describe_duration(uint64_t ns)
{
	const struct unit *unit = unit_for(ns, time_units, 86400e9);
	double count = (double)ns / unit->worth;

	return xasprintf("%.15g %s%s", count, unit->names[0], count == 1 ? "" : "s");
}

char *describe_size(uint64_t bytes)
{
	const struct unit *unit = unit_for(bytes, size_units, (double)bytes);

	return xasprintf("%" PRIu64 " %s", bytes / (uint64_t)unit->worth, unit->names[0]);
}

void format_timestamp(uint64_t ns, char text[static TIMESTAMP_SIZE])
{
	time_t seconds = (time_t)(ns / NS_PER_S);
	struct tm utc;

	strftime(text, TIMESTAMP_SIZE, "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &utc));
}
