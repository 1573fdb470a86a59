/* Any bytes as the daemon's configuration file, and one line's value as that of one option. */
#include <assert.h>
#include <string.h>

#include "base/text_file.h"
#include "cli/command.h"
#include "cli/config_match.h"
#include "daemon/config_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(config_lines_clear) config_lines lines = {};
	const struct option_spec *spec = NULL;
	autofree char *text = NULL, *value = NULL;
	const char *expected;
	unsigned number = 0;

	if (text_file_decode((const char *)data, size, &text) < 0)
		return 0;
	config_file_parse("fuzz.conf", text, &lines);
	array_each(line, &lines) {
		assert(line->number > number);
		assert(!line->value || !strpbrk(line->value, "\r\n"));
		number = line->number;
	}

	for (size_t i = 0; i <= size % 64; i++)
		spec = command_next_option(&daemon_command, spec);

	/* An option that takes a FILE might open whichever the bytes happen to name. */
	if (!lines.count || !spec || (spec->value && strcmp(spec->value, "FILE") == 0))
		return 0;
	expected = config_match_value(spec, lines.items[size % lines.count].value, &value);
	assert(!expected != !value);
	return 0;
}
