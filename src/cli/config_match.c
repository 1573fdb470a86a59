#include "cli/config_match.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/text_file.h"
#include "cli/command.h"
#include "daemon/settings.h"

#define LONGEST_NAME 64

static char *usual_name(const char *name)
{
	char *start = xstrndup(text_after(name, "--") ?: name, LONGEST_NAME);

	for (char *c = start; *c; c++)
		*c = (char)(*c == '_' || *c == ' ' ? '-' : tolower((unsigned char)*c));
	return start;
}

/* Levenshtein's distance. `a` has at most LONGEST_NAME bytes. */
static size_t edits_between(const char *a, const char *b)
{
	size_t length = strlen(a), row[LONGEST_NAME + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *b; b++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replacing = diagonal + (a[i - 1] != *b);

			diagonal = row[i];
			row[i] = MIN(replacing, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

const struct option_spec *config_match_name(const char *name, size_t *edits)
{
	const struct option_spec *nearest = NULL;
	autofree char *wanted = usual_name(name);

	*edits = SIZE_MAX;
	command_each_option(spec, &daemon_command) {
		size_t count = edits_between(wanted, spec->name);

		/* Someone who shortens a name leaves out more than a slip of the finger does. */
		if (count && strlen(wanted) >= 3 && strstr(spec->name, wanted))
			count = MIN(count, 3);
		if (count < *edits) {
			nearest = spec;
			*edits = count;
		}
	}
	return nearest;
}

static const char *mend_switch(const char *value, char **ret)
{
	static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
	autofree char *word = text_file_squeeze(value ?: "yes");

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasecmp(word, words[i]) == 0) {
			*ret = xstrdup(words[i % 2]);
			return NULL;
		}
	}
	return "yes or no";
}

const char *config_match_value(const struct option_spec *spec, const char *value, char **ret)
{
	cleanup(daemon_settings_unrefp) struct daemon_settings *scratch = daemon_settings_new();
	autofree char *tidy = option_tidy(spec, value ?: "");
	const char *expected;

	if (!spec->value)
		return mend_switch(value, ret);
	expected = option_set(spec, command_field(&daemon_command, spec, scratch), tidy);
	if (!expected)
		*ret = TAKE_PTR(tidy);
	return expected;
}
