#include "output/stored_name.h"

#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "base/units.h"

char *stored_name_format(const struct stored_name *name)
{
	const char *ending = name->format->endings[0];
	autofree char *stem = NULL;
	char start[TIMESTAMP_SIZE];

	format_timestamp(name->start * NS_PER_S, start);
	stem = name->killed_pid ? xasprintf("oom-%s-%u", start, name->killed_pid)
				: xasprintf("brood-%s", start);
	return name->clash ? xasprintf("%s-%u%s", stem, name->clash, ending)
			   : xasprintf("%s%s", stem, ending);
}

/* Of `-12`; or 0. */
static unsigned take_number(char **text)
{
	return **text == '-' ? (unsigned)strtoul(*text + 1, text, 10) : 0;
}

bool stored_name_has_prefix(const char *text)
{
	return text_after(text, "brood-") || text_after(text, "oom-");
}

bool stored_name_parse(const char *text, struct stored_name *ret)
{
	struct stored_name name = {.format = format_for_path(text)};
	autofree char *again = NULL;
	struct tm utc = {};
	bool is_kill = text_after(text, "oom-");
	char *rest = strptime(text, is_kill ? "oom-%Y%m%dT%H%M%SZ" : "brood-%Y%m%dT%H%M%SZ", &utc);

	if (!rest || !name.format || !format_is_storable(name.format))
		return false;
	name.start = timegm(&utc);
	name.killed_pid = is_kill ? take_number(&rest) : 0;
	name.clash = take_number(&rest);

	again = stored_name_format(&name);
	if (strcmp(again, text) != 0)
		return false;
	*ret = name;
	return true;
}

int stored_name_compare(const struct stored_name *a, const struct stored_name *b)
{
	return COMPARE(a->start, b->start) ?: COMPARE(a->killed_pid, b->killed_pid) ?: COMPARE(a->clash, b->clash);
}
