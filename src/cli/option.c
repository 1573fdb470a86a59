#include "cli/option.h"

#include <string.h>

#include "base/units.h"

const char *option_set(const struct option_spec *spec, void *field, const char *value)
{
	uint64_t *number = field;
	bool is_right = value[0] != '\0';

	switch (spec->type) {
	case OPTION_NO_FIELD:
		break;
	case OPTION_SWITCH:
		*(bool *)field = strcmp(value, "yes") == 0;
		break;
	case OPTION_NUMBER:
		is_right = parse_number(value, spec->least, spec->most, number) == 0;
		break;
	case OPTION_DURATION:
		is_right = parse_duration(value, number) == 0 && *number >= spec->least &&
			   *number <= spec->most;
		break;
	case OPTION_TEXT:
		*(const char **)field = value;
		break;
	case OPTION_LIST:
		array_push((string_list *)field, value);
		break;
	case OPTION_CUSTOM:
		return spec->parse(field, value);
	}
	return is_right ? NULL : spec->expected;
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
