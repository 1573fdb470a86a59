#include "cli/option.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"

static char *tidy_keywords(const char *value)
{
	char *words = text_file_squeeze(value), *end = words;

	for (const char *c = words + strspn(words, ", "); *c;) {
		size_t gap = strspn(c, ", ");

		if (!gap)
			*end++ = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
		else if (c[gap])
			*end++ = ',';
		c += gap ?: 1;
	}
	*end = '\0';
	return words;
}

char *option_tidy(const struct option_spec *spec, const char *value)
{
	if (spec->tidy)
		return spec->tidy(value);
	switch (spec->type) {
	case OPTION_NUMBER:
	case OPTION_DURATION:
	case OPTION_AMOUNT:
		return text_file_squeeze(value);
	case OPTION_KEYWORDS:
		return tidy_keywords(value);
	default:
		return xstrdup(value);
	}
}

bool option_parse_percent(const char *value, double most, double *percent)
{
	const char *suffix = value + strspn(value, DIGITS ".");
	char *end;

	*percent = strtod(value, &end);
	if (end != suffix || end == value)
		return false;
	suffix += strspn(suffix, " ");
	return (!*suffix || strcmp(suffix, "%") == 0) && *percent <= most;
}

const char *option_name_ambiguity(const char *value, const char *expected)
{
	/* An extended pattern, and what completes "It takes". The first that matches counts. */
	static const char *const ambiguities[][2] = {
		{"+([0-9]),[0-9]*",
		 "a number without a comma (1.5 or 1500), since that could stand before decimals or thousands"},
		{"[1-9]*([0-9]).[0-9][0-9][0-9]",
		 "a number that can't be mistaken (1500), since that point could stand before decimals or thousands"},
		{"+([0-9.])?( )@(mo|mon|month|y|yr|year)?(s)?( ago)",
		 "days or weeks (30d), since months and years vary in length"},
		{"+([0-9.])?( )@(w|d|h|m|hr|min)?( )+([0-9])?( ago)",
		 "a unit after each number (1h30m, 1m30s), since the last could be in any"},
		{"+([0-9]):[0-5][0-9]",
		 "units (1h30m, 1m30s), since a colon could follow hours or minutes"},
	};

	for (size_t i = 0; expected && strlen(value) < 64 && i < ARRAY_SIZE(ambiguities); i++)
		if (fnmatch(ambiguities[i][0], value, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			return ambiguities[i][1];
	return expected;
}

const char *option_set(const struct option_spec *spec, void *field, const char *value)
{
	autofree char *tidy = option_tidy(spec, value);
	uint64_t *number = field;
	int r = 0;

	switch (spec->type) {
	case OPTION_NO_FIELD:
		return NULL;
	case OPTION_SWITCH:
		*(bool *)field = strcmp(value, "yes") == 0;
		return NULL;
	case OPTION_TEXT:
		*(const char **)field = value;
		return *value ? NULL : spec->expected;
	case OPTION_LIST:
		array_push((string_list *)field, value);
		return *value ? NULL : spec->expected;
	case OPTION_CUSTOM:
		return spec->parse(field, value);
	case OPTION_KEYWORDS:
		return spec->parse(field, tidy);
	case OPTION_AMOUNT:
		return option_name_ambiguity(tidy, spec->parse(field, tidy));
	case OPTION_NUMBER:
		r = parse_count(tidy, strcmp(spec->value, "HZ") == 0 ? "Hz" : "", number);
		break;
	case OPTION_DURATION:
		r = parse_duration(tidy, number);
		break;
	}
	if (r < 0)
		return option_name_ambiguity(tidy, spec->expected);
	return *number >= spec->least && *number <= spec->most ? NULL : spec->expected;
}

char *option_describe_duration(const void *field)
{
	return describe_duration(*(const uint64_t *)field);
}

char *option_describe_path(const void *field)
{
	const char *path = *(const char *const *)field;

	return *path == '/' ? NULL
			    : xasprintf("%s, from the folder that the daemon starts in", path);
}
