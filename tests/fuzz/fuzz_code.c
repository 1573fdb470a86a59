/* Any bytes as a code object's name, file and line table, and as a process's arguments. */
#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtime/code.h"
#include "runtime/title.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const char *text)
{
	autofree char *printable = text_printable(text, strlen(text));

	assert(strcmp(printable, text) == 0 && !strchr(text, ';'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(code_table_freep) struct code_table *table = code_table_new();
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	struct code_record head = {.type = RECORD_CODE, .id = 1};
	autofree uint8_t *record = xmalloc(sizeof(head) + size);
	struct cursor input = cursor_of(data, size);
	uint8_t shape[3];

	free(process_title("python", input));
	if (!cursor_read(&input, shape, sizeof(shape)) ||
	    !cursor_read(&input, &head.first_line, sizeof(head.first_line)))
		return 0;
	head.line_format = shape[0] & 3;
	head.width[CODE_PART_NAME] = (1 << (shape[0] >> 2 & 3)) / 2;
	head.width[CODE_PART_FILE] = (1 << (shape[0] >> 4 & 3)) / 2;
	head.size[CODE_PART_NAME] = MIN(shape[1], input.left / 3);
	head.size[CODE_PART_FILE] = MIN(shape[2], input.left / 3);
	head.size[CODE_PART_LINES] =
		input.left - head.size[CODE_PART_NAME] - head.size[CODE_PART_FILE];
	memcpy(mempcpy(record, &head, sizeof(head)), input.next, input.left);
	assert(code_table_add(table, cursor_of(record, sizeof(head) + input.left)));

	for (int32_t instruction = -2; instruction < 64; instruction += 6) {
		frame_id frame;

		assert(code_table_frame(table, &(struct python_frame){1, instruction, 0}, profile,
					&frame));
		assert(profile_frame(profile, frame)->line <= INT32_MAX);
	}
	for (string_id id = 0; id < profile_string_count(profile); id++)
		check_text(profile_string(profile, id));
	return 0;
}
