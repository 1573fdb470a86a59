#include "runtime/pypy/frames.h"

#include <sys/param.h>

#include "base/text.h"

/* Some of its functions hide themselves only as they run. */
#define LAUNCHER "<builtin>/app_main.py"

struct description {
	struct code_record head;
	char text[2 * PYPY_TEXT_MAX + 1];
};

static bool read_text(const struct elf_file *file, uint64_t field, char *text, uint32_t *size)
{
	uint64_t string, length;

	if (elf_file_read(file, field, &string, sizeof(string)) < 0 ||
	    elf_file_read(file, string + RPYTHON_STRING_LENGTH, &length, sizeof(length)) < 0)
		return false;
	*size = MIN(length, PYPY_TEXT_MAX);
	return elf_file_read(file, string + RPYTHON_STRING_BYTES, text, *size) == 0;
}

static void describe_built_in(struct code_table *table, const struct interpreter *interpreter,
			      const struct elf_file *file, uint64_t id)
{
	const struct pypy *pypy = &interpreter->implementation.pypy;
	uint64_t code = interpreter->built_in[id / PYPY_ID_STEP];
	struct description record = {{.type = RECORD_CODE, .id = pypy->built_in_base + id}, ""};
	uint32_t *size = record.head.size;
	uint8_t hidden;

	if (!code || elf_file_read(file, code + pypy->code_hidden, &hidden, sizeof(hidden)) < 0 ||
	    elf_file_read(file, code + pypy->code_first_line, &record.head.first_line,
			  sizeof(record.head.first_line)) < 0 ||
	    !read_text(file, code + pypy->code_name, record.text, &size[CODE_PART_NAME]) ||
	    !read_text(file, code + pypy->code_file, record.text + size[CODE_PART_NAME],
		       &size[CODE_PART_FILE]))
		return;
	if (hidden || text_ends_with(record.text, LAUNCHER))
		record.head.first_line = HIDDEN_CODE;
	code_table_add(table, cursor_of(&record, sizeof(record)));
}

size_t pypy_shown_frames(struct code_table *table, const struct interpreter *interpreter,
			 const struct elf_file *file, const struct python_frame *frames,
			 size_t count, struct python_frame *shown)
{
	bool is_known = interpreter && !interpreter->problem &&
			interpreter->implementation.kind == IMPLEMENTATION_PYPY;
	const struct pypy *pypy = is_known ? &interpreter->implementation.pypy : &(struct pypy){};
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t id = frames[i].code - pypy->built_in_base;

		if (is_known && id <= pypy->last_built_in && !code_table_has(table, frames[i].code))
			describe_built_in(table, interpreter, file, id);
		if (!code_table_hides(table, frames[i].code))
			shown[kept++] = frames[i];
	}
	return kept;
}
