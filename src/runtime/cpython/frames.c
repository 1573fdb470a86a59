#include "runtime/cpython/frames.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/units.h"
#include "runtime/cpython/container.h"

#define MAX_BOOK_BYTES MIB(32)
#define MAX_FRAME_STEPS (3 * MAX_PYTHON_FRAMES)
#define CODE_UNIT 2

/* What tells a code object from an earlier one at its address, for as long as a visit lasts. */
struct code_key {
	uint64_t address, first_line;
	uint64_t parts[CODE_PART_COUNT];
};

void code_book_clear(struct code_book *book)
{
	array_each(code, &book->codes)
		array_free(&code->record);
	array_free(&book->codes);
	interner_clear(&book->keys);
}

static bool ends_with(const uint8_t *end, size_t size, const char *suffix)
{
	return size >= strlen(suffix) && memcmp(end - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static bool append_part(struct remote *remote, uint64_t object, enum code_part part,
			struct code_record *head, struct code_description *code)
{
	struct contents contents;
	uint8_t *start;
	size_t size;

	if (!object_contents(remote, object, &contents))
		return false;
	size = MIN(contents.size, part == CODE_PART_LINES ? MAX_LINE_TABLE_BYTES : MAX_TEXT_BYTES);
	array_reserve(&code->record, size);
	start = code->record.items + code->record.count;
	if (!remote_read(remote, contents.address, start, size))
		return false;
	code->record.count += size;
	head->size[part] = size;
	head->width[part] = contents.width;

	if (part == CODE_PART_FILE)
		code->is_asyncio = ends_with(start + size, size, "asyncio/tasks.py") ||
				   ends_with(start + size, size, "asyncio/taskgroups.py");
	return true;
}

static bool describe(struct remote *remote, const struct code_key *key,
		     struct code_description *code)
{
	struct code_record head = {
		.type = RECORD_CODE,
		.first_line = (int32_t)key->first_line,
		.line_format = remote->core->code_line_format,
	};

	array_reserve(&code->record, sizeof(head));
	code->record.count = sizeof(head);
	for (enum code_part part = 0; part < CODE_PART_COUNT; part++)
		if (!append_part(remote, key->parts[part], part, &head, code))
			return false;

	memcpy(code->record.items, &head, sizeof(head));
	code->id = head.id = XXH3_64bits(code->record.items, code->record.count);
	memcpy(code->record.items, &head, sizeof(head));
	return true;
}

static struct code_key read_key(struct remote *remote, uint64_t code)
{
	const struct cpython_layout *core = remote->core;

	return (struct code_key){
		.address = code,
		.first_line = remote_u32(remote, code + core->code_first_line),
		.parts = {[CODE_PART_NAME] = remote_word(remote, code + core->code_name),
			  [CODE_PART_FILE] = remote_word(remote, code + core->code_file),
			  [CODE_PART_LINES] = remote_word(remote, code + core->code_lines)},
	};
}

static const struct code_description *look_up(struct remote *remote, struct code_book *book,
					      uint64_t address)
{
	struct code_key key = read_key(remote, address);
	struct code_description code = {};
	uint32_t index;

	if (interner_find(&book->keys, &key, sizeof(key), &index))
		return &book->codes.items[index];
	if (book->bytes > MAX_BOOK_BYTES || object_kind(remote, address) != KIND_CODE ||
	    !describe(remote, &key, &code)) {
		array_free(&code.record);
		return NULL;
	}
	book->bytes += sizeof(key) + sizeof(code) + code.record.capacity;
	array_push(&book->codes, code);
	return &book->codes.items[interner_add(&book->keys, &key, sizeof(key))];
}

static uint64_t frame_code(struct remote *remote, uint64_t frame)
{
	return remote_reference(remote, frame + remote->core->frame_code);
}

static int32_t instruction_offset(struct remote *remote, uint64_t frame)
{
	const struct cpython_layout *core = remote->core;
	uint64_t code = frame_code(remote, frame), bytecode = code + core->code_bytecode, copy = 0;

	if (core->frame_lasti_unit)
		return (int32_t)(remote_u32(remote, frame + core->frame_instruction) *
				 core->frame_lasti_unit);
	if (present(core->frame_tlbc_index))
		copy = remote_u32(remote, frame + core->frame_tlbc_index);
	if (copy)
		bytecode =
			remote_word(remote, remote_word(remote, code + core->code_tlbc) +
						    core->tlbc_entries + copy * sizeof(uint64_t));
	return (int32_t)(remote_word(remote, frame + core->frame_instruction) - bytecode);
}

uint64_t frame_next_instruction(struct remote *remote, uint64_t frame)
{
	uint64_t code = frame_code(remote, frame), bytecode = code + remote->core->code_bytecode;

	if (present(remote->layout.code_bytes))
		bytecode = remote_word(remote, code + remote->layout.code_bytes) +
			   remote->core->bytes_data;
	return bytecode + instruction_offset(remote, frame) + CODE_UNIT;
}

const struct code_description *frame_read(struct remote *remote, struct code_book *book,
					  uint64_t frame, python_frames *frames)
{
	const struct code_description *code = look_up(remote, book, frame_code(remote, frame));

	if (code)
		array_push(frames,
			   (struct python_frame){code->id, instruction_offset(remote, frame), 0});
	return code;
}

/* The interpreter's own: where C called Python, and the check of what __init__ returns. */
static bool is_hidden(struct remote *remote, uint64_t frame)
{
	const struct cpython_layout *core = remote->core;
	struct code_key key;

	if (present(core->frame_owner) &&
	    remote_byte(remote, frame + core->frame_owner) >= core->frame_entry_owner)
		return true;
	key = read_key(remote, frame_code(remote, frame));
	return !key.first_line && key.parts[CODE_PART_NAME] &&
	       key.parts[CODE_PART_NAME] == key.parts[CODE_PART_FILE];
}

bool frames_from(struct remote *remote, struct code_book *book, uint64_t thread_state,
		 uint64_t root, python_frames *frames)
{
	const struct cpython_layout *core = remote->core;
	uint64_t frame = remote_word(remote, thread_state + core->thread_frame);
	autoarray object_list chain = {};

	/* The chain is followed first and in one go, since it is what changes. */
	if (present(core->cframe_frame))
		frame = remote_word(remote, frame + core->cframe_frame);
	for (; frame != root; frame = remote_word(remote, frame + core->frame_previous)) {
		if (!frame || chain.count == MAX_FRAME_STEPS)
			return false;
		array_push(&chain, frame);
	}

	/* A frame that has been left meanwhile ends the part that can be told. */
	if (!frame_read(remote, book, root, frames))
		return false;
	for (size_t i = chain.count; i-- > 0;)
		if (!is_hidden(remote, chain.items[i]) &&
		    !frame_read(remote, book, chain.items[i], frames))
			break;
	return true;
}
