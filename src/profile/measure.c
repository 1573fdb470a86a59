#include "profile/measure.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

const struct measure measure_memory = {"inuse_space", "bytes", .is_level = true};

/* How weights read. */
struct unit {
	const char *symbol;
	uint64_t per_symbol;
	int decimals;
	uint64_t resolution;
};

static const struct unit *unit_of(const struct measure *measure)
{
	static const struct unit time = {" s", NS_PER_S, 2, 10 * NS_PER_MS};
	static const struct unit memory = {" MiB", MIB(1), 1, MIB(1) / 10};
	static const struct unit count = {"", 1, 0, 1};

	return measure_is_time(measure) ? &time : measure_is_level(measure) ? &memory : &count;
}

struct measure measure_of(const char *type, const char *unit)
{
	struct measure measure = {};

	snprintf(measure.type, sizeof(measure.type), "%s", type);
	snprintf(measure.unit, sizeof(measure.unit), "%s", unit);
	return measure;
}

struct measure measure_of_mode(const char *mode)
{
	return strcmp(mode, "memory") == 0 ? measure_memory : measure_of(mode, UNIT_NANOSECONDS);
}

bool measure_equals(const struct measure *a, const struct measure *b)
{
	return measure_is(a, b->type) && strcmp(a->unit, b->unit) == 0 &&
	       a->is_level == b->is_level;
}

bool measure_is(const struct measure *measure, const char *type)
{
	return strcmp(measure->type, type) == 0;
}

bool measure_is_time(const struct measure *measure)
{
	return strcmp(measure->unit, UNIT_NANOSECONDS) == 0;
}

bool measure_is_level(const struct measure *measure)
{
	return measure->is_level;
}

const char *measure_period_type(const struct measure *measure)
{
	return measure_is_level(measure) ? "space" : measure->type;
}

char *measure_title(const struct measure *measure)
{
	static const char *const titles[][2] = {
		{"cpu", "CPU time"},
		{"wall", "wall time"},
		{"gil", "time holding the GIL"},
	};

	if (measure->is_level)
		return xstrdup("memory");
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		if (measure_is(measure, titles[i][0]))
			return xstrdup(titles[i][1]);
	return text_printable(measure->type, strlen(measure->type));
}

char *measure_amount(const struct measure *measure, uint64_t weight)
{
	const struct unit *unit = unit_of(measure);

	/* A double would lose the last digits of a large count. */
	if (unit->per_symbol == 1)
		return xasprintf("%" PRIu64 "%s", weight, unit->symbol);
	return xasprintf("%.*f%s", unit->decimals, (double)weight / (double)unit->per_symbol,
			 unit->symbol);
}

uint64_t measure_resolution(const struct measure *measure)
{
	return unit_of(measure)->resolution;
}
