#include "report/time_range.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"

#define LAST_SECOND (INT64_MAX / NS_PER_S)

static const char *const time_forms[] = {"%I:%M:%S %p", "%I:%M %p", "%I %p", "%H:%M:%S",
					 "%H:%M",	"%H%M%S",   "%H%M",  NULL};
static const char *const date_forms[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", NULL};

/* Takes the first form that fits. Returns what follows it, or NULL. */
static const char *take_form(const char *text, const char *const *forms, struct tm *fields)
{
	for (; *forms; forms++) {
		struct tm tried = *fields;
		const char *rest = strptime(text, *forms, &tried);

		if (rest) {
			*fields = tried;
			return rest;
		}
	}
	return NULL;
}

static const char *take_fraction(const char *text, uint64_t *ns)
{
	if ((*text != '.' && *text != ',') || !strspn(text + 1, DIGITS))
		return text;
	for (uint64_t worth = NS_PER_S / 10; *++text >= '0' && *text <= '9'; worth /= 10)
		*ns += (*text - '0') * worth;
	return text;
}

/* `rest` is what follows the seconds: perhaps a fraction, and perhaps a zone. */
static int finish_time(struct tm fields, const char *rest, uint64_t *ns)
{
	struct tm zone = {};
	uint64_t fraction = 0;
	time_t seconds;

	rest = take_fraction(rest, &fraction);
	fields.tm_isdst = -1;
	if (!*rest)
		seconds = mktime(&fields);
	else if (strcmp(rest, " UTC") == 0 || strcmp(rest, " GMT") == 0 ||
		 ((rest = strptime(rest, "%z", &zone)) && !*rest))
		seconds = timegm(&fields) - zone.tm_gmtoff;
	else
		return -EINVAL;
	*ns = MIN((uint64_t)MAX(seconds, 0), LAST_SECOND) * NS_PER_S + fraction;
	return 0;
}

static int parse_date(const char *text, uint64_t *ns)
{
	struct tm fields = {}, real;
	const char *rest = take_form(text, date_forms, &fields);

	/* strptime() takes the 30th of February, and years of any length. */
	real = fields;
	timegm(&real);
	if (!rest || real.tm_mday != fields.tm_mday || strspn(text, DIGITS) < strlen("2026"))
		return -EINVAL;
	if (*rest == 'T' || *rest == ' ')
		rest = take_form(rest + 1, time_forms, &fields);
	else if (*rest)
		rest = NULL;
	return rest ? finish_time(fields, rest, ns) : -EINVAL;
}

/* No text means the day's start. */
static int parse_time_of_day(const char *text, uint64_t now, int days_ago, uint64_t *ns)
{
	time_t seconds = (time_t)(now / NS_PER_S);
	struct tm fields;
	const char *rest;

	localtime_r(&seconds, &fields);
	fields.tm_mday -= days_ago;
	fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
	rest = *text ? take_form(text, time_forms, &fields) : text;
	return rest ? finish_time(fields, rest, ns) : -EINVAL;
}

static bool is_time_of_day(const char *text)
{
	size_t digits = strspn(text, DIGITS);
	const char *rest = text + digits + (text[digits] == ' ');

	return digits && (text[digits] == ':' || text_after(rest, "AM") || text_after(rest, "PM"));
}

/* One that is still to come means yesterday's, if that is later than `after`. */
static int parse_last_time_of_day(const char *text, uint64_t now, uint64_t after, uint64_t *ns)
{
	uint64_t yesterday;

	if (parse_time_of_day(text, now, 0, ns) < 0 ||
	    parse_time_of_day(text, now, 1, &yesterday) < 0)
		return -EINVAL;
	if (*ns > now && yesterday > after)
		*ns = yesterday;
	return 0;
}

/* `10M` or `10M AGO`; journalctl's `-10M`, and Grafana's `NOW-10M`. */
static int parse_age(const char *text, uint64_t *ns)
{
	const char *start = text_after(text, "NOW-") ?: text_after(text, "-") ?: text;
	size_t suffix = text_ends_with(start, " AGO") ? strlen(" AGO") : 0;
	autofree char *duration = xstrndup(start, strlen(start) - suffix);

	return strspn(start, DIGITS) < strlen("20261225") ? parse_duration(duration, ns) : -EINVAL;
}

/* The text is in capitals, as ISO 8601 has them. */
static int parse_capitals(const char *text, uint64_t now, uint64_t after, uint64_t *ns)
{
	static const char *const days[] = {"TODAY", "YESTERDAY"};
	uint64_t number;

	for (int ago = 0; ago < (int)ARRAY_SIZE(days); ago++) {
		const char *rest = text_after(text, days[ago]);

		if (rest && *rest == ' ')
			rest = text_after(rest, " AT ") ?: rest + 1;
		if (rest && (!*rest || is_time_of_day(rest)))
			return parse_time_of_day(rest, now, ago, ns);
	}
	if (is_time_of_day(text))
		return parse_last_time_of_day(text, now, after, ns);

	if (*text == '@' && parse_number(text + 1, 0, LAST_SECOND, &number) == 0)
		*ns = number * NS_PER_S;
	else if (strcmp(text, "NOW") == 0)
		*ns = now;
	else if (parse_age(text, &number) == 0)
		*ns = now - MIN(number, now);
	else
		return parse_date(text, ns);
	return 0;
}

static int parse_moment(const char *text, uint64_t now, uint64_t after, uint64_t *ns)
{
	autofree char *words = text_file_squeeze(text);

	for (char *c = words; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	return parse_capitals(words, now, after, ns);
}

int time_range_parse(const char *since, const char *until, uint64_t now, struct time_range *ret)
{
	struct time_range range = ALL_TIME;

	if ((since && parse_moment(since, now, 0, &range.since) < 0) ||
	    (until && parse_moment(until, now, range.since, &range.until) < 0))
		return -EINVAL;
	if (range.since >= range.until)
		return -ERANGE;
	*ret = range;
	return 0;
}

bool time_range_is_all(struct time_range range)
{
	return range.since == 0 && range.until == UINT64_MAX;
}

bool time_range_takes(struct time_range range, uint64_t start_ns, uint64_t duration_ns)
{
	uint64_t middle = start_ns + duration_ns / 2, length = range.until - range.since;
	uint64_t range_middle = range.since + length / 2;

	if (length < duration_ns)
		return start_ns <= range_middle && range_middle < start_ns + duration_ns;
	return range.since <= middle && middle < range.until;
}
