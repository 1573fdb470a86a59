/* Any bytes as the daemon's configuration file, and each line's value given to its nearest option.
 */
#include <assert.h>
#include <string.h>

#include "cli/config_file.h"
#include "cli/spelling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(config_lines_clear) config_lines lines = {};
	unsigned number = 0;

	config_file_parse("fuzz.conf", (const char *)data, size, &lines);
	array_each(line, &lines) {
		autofree char *value = NULL;
		size_t edits;
		const struct option_spec *spec = spelling_nearest(line->name, &edits);

		assert(line->number > TAKE(number, line->number));
		assert(!line->value || !strpbrk(line->value, "\r\n"));
		/* These would open whatever file the bytes happen to name. */
		if (!spec->value || strcmp(spec->value, "FILE") != 0)
			assert(!spelling_mend(spec, line->value, &value) == !!value);
	}
	return 0;
}
