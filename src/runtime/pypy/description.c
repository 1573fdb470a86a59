#include "runtime/pypy/description.h"

#include <sys/param.h>
#include <xxhash.h>

#include "records.h"
#include "runtime/code.h"
#include "runtimes.h"

/* Some of its functions hide themselves only as they run. */
#define LAUNCHER "<builtin>/app_main.py"

static bool add_string(const struct process_memory *memory, const struct pypy *pypy, uint64_t field,
		       uint64_t limit, struct message *to, uint32_t *size)
{
	uint64_t string, length;
	uint32_t type;

	if (memory_read(memory, field, &string, sizeof(string)) < 0 ||
	    memory_read(memory, string, &type, sizeof(type)) < 0 || type != pypy->string_type ||
	    memory_read(memory, string + RPYTHON_STRING_LENGTH, &length, sizeof(length)) < 0)
		return false;
	*size = MIN(length, limit);
	return !length || memory_read(memory, string + RPYTHON_STRING_BYTES,
				      message_extend(to, *size), *size) == 0;
}

bool pypy_describe_code(const struct process_memory *memory, const struct pypy *pypy, uint64_t code,
			uint64_t id, struct message *to)
{
	struct code_record head = {.type = RECORD_CODE,
				   .runtime = RUNTIME_PYPY,
				   .line_format = pypy->frames.line_format};
	autoarray struct message parts = {};
	struct code_record *added;
	uint8_t hidden;

	if (memory_read(memory, code + pypy->code_hidden, &hidden, sizeof(hidden)) < 0 ||
	    memory_read(memory, code + pypy->code_first_line, &head.first_line,
			sizeof(head.first_line)) < 0 ||
	    !add_string(memory, pypy, code + pypy->code_name, PYPY_TEXT_MAX, &parts,
			&head.size[CODE_PART_NAME]) ||
	    !add_string(memory, pypy, code + pypy->code_file, PYPY_TEXT_MAX, &parts,
			&head.size[CODE_PART_FILE]) ||
	    (head.line_format &&
	     !add_string(memory, pypy, code + pypy->frames.code_lines, MAX_LINE_TABLE_BYTES, &parts,
			 &head.size[CODE_PART_LINES])))
		return false;

	message_add(to, head);
	message_add_bytes(to, parts.items, parts.count);
	added = (struct code_record *)to->items;
	if (hidden || code_file_ends_with(added, LAUNCHER))
		added->first_line = HIDDEN_CODE;
	added->id = id ?: XXH3_64bits(to->items, to->count);
	return true;
}
