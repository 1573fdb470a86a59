#include "python/code.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "python/lines.h"

#define MAX_HALF_BYTES MIB(4) /* about as many small functions as the kernel remembers */

struct python_code {
	UT_hash_handle hh;
	uint64_t id;
	char *name, *file;
	struct line_table lines;

	/* Its frame in the profile numbered `profile`, but for the line. */
	uint64_t profile;
	struct frame frame;
};

struct code_table {
	struct python_code *newer, *older;
	size_t newer_bytes;
	uint64_t profile, trimmed_in;
};

static void code_free(struct python_code *code)
{
	free(code->name);
	free(code->file);
	line_table_clear(&code->lines);
	free(code);
}

struct code_table *code_table_new(void)
{
	struct code_table *table = xnew(struct code_table);

	table->profile = 1;
	return table;
}

void code_table_free(struct code_table *table)
{
	if (!table)
		return;
	HASH_DESTROY(table->newer, code_free);
	HASH_DESTROY(table->older, code_free);
	free(table);
}

/* Python stands in for each byte of a file's name that it can't decode with one of these. */
static bool is_escaped_byte(uint32_t c)
{
	return c >= 0xdc80 && c <= 0xdcff;
}

char *python_text(struct cursor units, size_t width)
{
	char *text = xmalloc(units.left * UTF8_MAX + 1), *end = text;

	for (uint32_t c = 0; cursor_read(&units, &c, width ?: 1); c = 0) {
		if (c && (!width || is_escaped_byte(c)))
			*end++ = (char)c;
		else
			end += utf8_encode(c ?: UINT32_MAX, end);
	}
	*end++ = '\0';
	return xreallocarray(text, end - text, 1);
}

bool code_table_add(struct code_table *table, struct cursor record)
{
	struct cursor parts[CODE_PART_COUNT];
	struct python_code *code;
	struct code_record head;

	if (!cursor_read(&record, &head, sizeof(head)))
		return false;
	for (int part = 0; part < CODE_PART_COUNT; part++) {
		const void *bytes = cursor_take(&record, head.size[part]);

		if (!bytes || head.width[part] > sizeof(uint32_t))
			return false;
		parts[part] = cursor_of(bytes, head.size[part]);
	}

	HASH_FIND(hh, table->newer, &head.id, sizeof(head.id), code);
	if (code)
		return true;

	code = xnew(struct python_code);
	code->id = head.id;
	code->name = python_text(parts[CODE_PART_NAME], head.width[CODE_PART_NAME]);
	code->file = python_text(parts[CODE_PART_FILE], head.width[CODE_PART_FILE]);
	code->lines = line_table_decode(head.line_format, head.first_line, parts[CODE_PART_LINES],
					head.size[CODE_PART_LINES] < MAX_LINE_TABLE_BYTES);
	HASH_ADD(hh, table->newer, id, sizeof(code->id), code);
	table->newer_bytes += sizeof(*code) + strlen(code->name) + strlen(code->file) +
			      code->lines.ranges.capacity * sizeof(struct line_range);
	return true;
}

static struct python_code *find(const struct code_table *table, uint64_t id)
{
	struct python_code *code;

	HASH_FIND(hh, table->newer, &id, sizeof(id), code);
	if (!code)
		HASH_FIND(hh, table->older, &id, sizeof(id), code);
	return code;
}

bool code_table_has(const struct code_table *table, uint64_t id)
{
	return find(table, id);
}

bool code_table_hides(const struct code_table *table, uint64_t id)
{
	const struct python_code *code = find(table, id);

	return code && code->lines.first_line == HIDDEN_CODE;
}

bool code_table_frame(struct code_table *table, const struct python_frame *frame,
		      struct profile *profile, frame_id *ret)
{
	struct python_code *code = find(table, frame->code);

	if (!code)
		return false;

	if (code->profile != table->profile) {
		code->profile = table->profile;
		code->frame = (struct frame){
			.mapping = profile_add_mapping(profile,
						       &(struct mapping){.kind = FRAME_PYTHON}),
			.name = profile_add_string(profile, *code->name ? code->name : "<unnamed>"),
			.file = profile_add_string(profile, code->file),
			.start_line = line_table_lookup(&code->lines, -1),
		};
	}
	code->frame.line = line_table_lookup(&code->lines, frame->instruction);
	*ret = profile_add_frame(profile, &code->frame);
	return true;
}

void code_table_next_profile(struct code_table *table)
{
	/* After a whole profile, no sample from before the trim is still on its way. */
	if (table->profile++ > table->trimmed_in)
		HASH_DESTROY(table->older, code_free);
}

bool code_table_trim(struct code_table *table)
{
	if (table->newer_bytes < MAX_HALF_BYTES)
		return false;
	HASH_DESTROY(table->older, code_free);
	table->older = TAKE_PTR(table->newer);
	table->newer_bytes = 0;
	table->trimmed_in = table->profile;
	return true;
}
