#include "output/stored_name.h"

#include <string.h>

#include "base/array.h"
#include "base/units.h"

char *stored_name_format(const struct stored_name *name)
{
	const char *ending = name->format->endings[0];
	char start[TIMESTAMP_SIZE];

	format_timestamp(name->start * NS_PER_S, start);
	return name->clash ? xasprintf("brood-%s-%u%s", start, name->clash, ending)
			   : xasprintf("brood-%s%s", start, ending);
}

bool stored_name_parse(const char *text, struct stored_name *ret)
{
	struct stored_name name = {.format = format_for_path(text)};
	autofree char *again = NULL;
	struct tm utc = {};
	const char *rest = strptime(text, "brood-%Y%m%dT%H%M%SZ", &utc);

	if (!rest || !name.format || !format_is_storable(name.format))
		return false;
	name.start = timegm(&utc);
	name.clash = *rest == '-' ? (unsigned)strtoul(rest + 1, NULL, 10) : 0;

	again = stored_name_format(&name);
	if (strcmp(again, text) != 0)
		return false;
	*ret = name;
	return true;
}

int stored_name_compare(const struct stored_name *a, const struct stored_name *b)
{
	return COMPARE(a->start, b->start) ?: COMPARE(a->clash, b->clash);
}
