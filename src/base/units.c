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

static const struct {
	const char *suffix, *name;
	double ns;
} time_units[] = {
	{"ms", "millisecond", 1e6}, {"s", "second", 1e9},  {"m", "minute", 60e9},
	{"h", "hour", 3600e9},	    {"d", "day", 86400e9},
};

/* Returns the unit that follows, or NULL. strtod() alone would take signs, exponents and "inf". */
static const char *take_count(const char *text, double *count)
{
	char *end;

	*count = strtod(text, &end);
	return end > text && end == text + strspn(text, DIGITS ".") ? end + strspn(end, " ") : NULL;
}

int parse_duration(const char *text, uint64_t *ns)
{
	double count;
	const char *suffix = take_count(text, &count);

	for (size_t i = 0; suffix && i < ARRAY_SIZE(time_units); i++) {
		if (strcasecmp(*suffix ? suffix : "s", time_units[i].suffix) != 0)
			continue;
		if (count * time_units[i].ns > LONGEST_DURATION_NS)
			return -ERANGE;
		*ns = (uint64_t)__builtin_round(count * time_units[i].ns);
		return 0;
	}
	return -EINVAL;
}

int parse_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kmgt";
	double count;
	const char *suffix = take_count(text, &count), *prefix;

	if (!suffix)
		return -EINVAL;
	prefix = *suffix ? strchr(prefixes, *suffix | 0x20) : NULL;
	if (prefix) {
		count *= (double)(UINT64_C(1024) << 10 * (prefix - prefixes));
		suffix += (suffix[1] | 0x20) == 'i' ? 2 : 1;
	}
	if (*suffix && strcasecmp(suffix, "b") != 0)
		return -EINVAL;
	if (count >= 0x1p63)
		return -ERANGE;
	*bytes = (uint64_t)count;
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

char *describe_duration(uint64_t ns)
{
	size_t i = ARRAY_SIZE(time_units) - 1;
	double count;

	while (i && ns % (uint64_t)time_units[i].ns)
		i--;
	count = (double)ns / time_units[i].ns;
	return xasprintf("%.15g %s%s", count, time_units[i].name, count == 1 ? "" : "s");
}

char *describe_size(uint64_t bytes)
{
	static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
	size_t i = 0;

	for (; bytes && bytes % 1024 == 0 && i + 1 < ARRAY_SIZE(units); i++)
		bytes /= 1024;
	return xasprintf("%" PRIu64 " %s", bytes, units[i]);
}

void format_timestamp(uint64_t ns, char text[static TIMESTAMP_SIZE])
{
	time_t seconds = (time_t)(ns / NS_PER_S);
	struct tm utc;

	strftime(text, TIMESTAMP_SIZE, "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &utc));
}
