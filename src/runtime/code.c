#include "runtime/code.h"

#include <string.h>
#include <xxhash.h>

#include "base/interner.h"
#include "base/text.h"
#include "base/units.h"
#include "runtime/runtime.h"

#define MAX_HALF_BYTES MIB(4) /* about 10,000 small functions, or more ids of fewer */

struct python_code {
	char *name, *file;
	struct line_table lines;

	/* Its frame in the profile numbered `profile`, but for the line. */
	uint64_t profile;
	struct frame frame;
};

/* The same code may come under several ids, and is stored once. */
struct half {
	struct interner ids, digests;
	ARRAY(uint32_t) code_by_id;	/* numbered like `ids` */
	ARRAY(struct python_code) code; /* numbered like `digests` */
	size_t code_bytes;
};

struct code_table {
	struct half newer, older;
	uint64_t profile, trimmed_in;
};

static void half_clear(struct half *half)
{
	array_each(code, &half->code) {
		free(code->name);
		free(code->file);
		array_free(&code->lines.ranges);
	}
	array_free(&half->code);
	array_free(&half->code_by_id);
	interner_clear(&half->ids);
	interner_clear(&half->digests);
	half->code_bytes = 0;
}

static size_t half_bytes(const struct half *half)
{
	return half->ids.bytes + half->digests.bytes + half->code_bytes +
	       half->code_by_id.count * sizeof(uint32_t);
}

static struct python_code *half_find(const struct half *half, uint64_t id)
{
	uint32_t index;

	if (!interner_find(&half->ids, &id, sizeof(id), &index))
		return NULL;
	return &half->code.items[half->code_by_id.items[index]];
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
	half_clear(&table->newer);
	half_clear(&table->older);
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
			end += text_encode_utf8(c ?: UINT32_MAX, end);
	}
	*end++ = '\0';
	return xreallocarray(text, end - text, 1);
}

bool code_is_named(const struct code_record *code, const char *name)
{
	return code->size[CODE_PART_NAME] == strlen(name) &&
	       memcmp(code + 1, name, strlen(name)) == 0;
}

bool code_file_ends_with(const struct code_record *code, const char *suffix)
{
	const char *file = (const char *)(code + 1) + code->size[CODE_PART_NAME];
	size_t size = code->size[CODE_PART_FILE], length = strlen(suffix);

	return size >= length && memcmp(file + size - length, suffix, length) == 0;
}

static void half_decode(struct half *half, const struct code_record *head,
			const struct cursor *parts)
{
	const struct runtime *runtime = runtimes[head->runtime];
	struct python_code code = {
		.name = python_text(parts[CODE_PART_NAME], head->width[CODE_PART_NAME]),
		.file = python_text(parts[CODE_PART_FILE], head->width[CODE_PART_FILE]),
		.lines.first_line = head->first_line,
	};

	if (runtime->decode_lines)
		runtime->decode_lines(&code.lines, head->line_format, parts[CODE_PART_LINES],
				      head->size[CODE_PART_LINES] < MAX_LINE_TABLE_BYTES);
	array_push(&half->code, code);
	half->code_bytes += sizeof(code) + strlen(code.name) + strlen(code.file) +
			    code.lines.ranges.capacity * sizeof(struct line_range);
}

bool code_table_add(struct code_table *table, struct cursor record)
{
	struct half *half = &table->newer;
	struct cursor parts[CODE_PART_COUNT];
	struct code_record head;
	XXH128_hash_t digest;
	uint32_t index;
	size_t size = 0;
	uint64_t id;

	if (!cursor_read(&record, &head, sizeof(head)) || head.runtime >= RUNTIME_COUNT)
		return false;
	for (int part = 0; part < CODE_PART_COUNT; part++) {
		const void *bytes = cursor_take(&record, head.size[part]);

		if (!bytes || head.width[part] > sizeof(uint32_t))
			return false;
		parts[part] = cursor_of(bytes, head.size[part]);
		size += head.size[part];
	}

	id = TAKE(head.id, 0);
	if (interner_add(&half->ids, &id, sizeof(id)) < half->code_by_id.count)
		return true;

	digest = XXH3_128bits_withSeed(parts[0].next, size, XXH3_64bits(&head, sizeof(head)));
	index = interner_add(&half->digests, &digest, sizeof(digest));
	array_push(&half->code_by_id, index);
	if (index == half->code.count)
		half_decode(half, &head, parts);
	return true;
}

static struct python_code *find(const struct code_table *table, uint64_t id)
{
	return half_find(&table->newer, id) ?: half_find(&table->older, id);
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
		half_clear(&table->older);
}

bool code_table_trim(struct code_table *table)
{
	if (half_bytes(&table->newer) < MAX_HALF_BYTES)
		return false;
	half_clear(&table->older);
	table->older = TAKE(table->newer, (struct half){});
	table->trimmed_in = table->profile;
	return true;
}
