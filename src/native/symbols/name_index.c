/*
 * Unpacked, a block is rows of LEB128 numbers:
 *
 *   row    how far its start is from the last row's; the number of frames; the frames
 *   frame  its scope's number, and the scope if it is new; the step from that scope's last line
 *   scope  text, file, start line, stage, and 1 + the function
 */
#include "native/symbols/name_index.h"

#include <libdeflate.h>
#include <string.h>

#include "base/units.h"
#include "native/unwind/encoding.h"

#define BLOCK_SIZE KIB(4)	/* it ends with the row that reaches this */
#define MAX_BLOCK_SIZE KIB(256) /* more than that and the longest row */
#define LEVEL 6

void name_index_clear(struct name_index *index)
{
	array_free(&index->blocks);
	array_free(&index->packed);
	index->end = 0;
}

size_t name_index_size(const struct name_index *index)
{
	return index->blocks.count * sizeof(struct index_block) + index->packed.count;
}

void name_index_write(const struct name_index *index, struct message *out)
{
	message_add(out, index->end);
	message_add_array(out, &index->blocks);
	message_add_array(out, &index->packed);
}

struct name_index name_index_read(struct cursor bytes)
{
	struct name_index index = {};

	message_take(&bytes, index.end);
	message_take_array(&bytes, &index.blocks);
	message_take_array(&bytes, &index.packed);
	return index;
}

/* A step in either direction, as a number that is small if the step is. */
static uint32_t zigzag(uint32_t step)
{
	return step << 1 ^ -(step >> 31);
}

static uint32_t unzigzag(uint32_t number)
{
	return number >> 1 ^ -(number & 1);
}

struct index_builder {
	struct name_index *index;
	struct libdeflate_compressor *compressor;
	struct message scope; /* the one at hand */

	/* Of the block at hand. */
	struct message rows;
	uint64_t start, last_start;
	struct interner scopes;
	ARRAY(uint32_t) lines; /* the last of each scope */
};

struct index_builder *index_builder_new(struct name_index *index)
{
	struct index_builder *builder = xnew(struct index_builder);

	builder->index = index;
	builder->compressor = libdeflate_alloc_compressor(LEVEL);
	if (!builder->compressor)
		out_of_memory();
	return builder;
}

static void end_block(struct index_builder *builder)
{
	struct message *packed = &builder->index->packed;
	size_t room = libdeflate_deflate_compress_bound(builder->compressor, builder->rows.count);
	struct index_block block = {builder->start, .offset = packed->count,
				    .unpacked_size = builder->rows.count};

	array_reserve(packed, room);
	block.size = libdeflate_deflate_compress(builder->compressor, builder->rows.items,
						 builder->rows.count, packed->items + block.offset,
						 room);
	packed->count += block.size;
	array_push(&builder->index->blocks, block);

	builder->rows.count = builder->lines.count = 0;
	interner_clear(&builder->scopes);
}

static void add_frame(struct index_builder *builder, const struct name *name)
{
	struct message *scope = &builder->scope;
	uint32_t id;

	scope->count = 0;
	message_add_bytes(scope, name->text, strlen(name->text) + 1);
	message_add_bytes(scope, name->file, strlen(name->file) + 1);
	message_add_uleb128(scope, name->start_line);
	message_add_uleb128(scope, name->stage);
	message_add_uleb128(scope, name->text[0] ? 0 : name->function + 1);

	id = interner_add(&builder->scopes, scope->items, scope->count);
	message_add_uleb128(&builder->rows, id);
	if (id == builder->lines.count) {
		message_add_bytes(&builder->rows, scope->items, scope->count);
		array_push(&builder->lines, name->start_line);
	}
	message_add_uleb128(&builder->rows, zigzag(name->line - builder->lines.items[id]));
	builder->lines.items[id] = name->line;
}

void index_builder_add(struct index_builder *builder, uint64_t start, const struct names *frames)
{
	if (builder->rows.count >= BLOCK_SIZE)
		end_block(builder);
	if (!builder->rows.count)
		builder->start = builder->last_start = start;
	message_add_uleb128(&builder->rows, start - TAKE(builder->last_start, start));
	message_add_uleb128(&builder->rows, frames->entries.count);
	array_each(name, &frames->entries)
		add_frame(builder, name);
}

void index_builder_finish(struct index_builder *builder, uint64_t end)
{
	if (builder->rows.count)
		end_block(builder);
	builder->index->end = end;
	libdeflate_free_compressor(builder->compressor);
	array_free(&builder->scope);
	array_free(&builder->rows);
	array_free(&builder->lines);
	free(builder);
}

struct row_frame {
	uint32_t scope, line;
};

/* Goes forward through the rows. */
struct reader {
	const struct name_index *index;
	struct libdeflate_decompressor *decompressor;
	struct message unpacked;

	/* Of the block at hand. */
	struct cursor rows;
	uint64_t end;
	ARRAY(struct name) scopes; /* each with its last line */

	/* Of the row at hand. */
	struct span span;
	ARRAY(struct row_frame) frames;
};

static void reader_clear(struct reader *reader)
{
	libdeflate_free_decompressor(reader->decompressor);
	array_free(&reader->unpacked);
	array_free(&reader->scopes);
	array_free(&reader->frames);
}

static bool read_scope(struct reader *reader)
{
	struct cursor *rows = &reader->rows;
	const char *text = cursor_string(rows), *file = cursor_string(rows);
	uint64_t start_line, stage, function;

	if (!text || !file || !cursor_uleb128(rows, &start_line) || !cursor_uleb128(rows, &stage) ||
	    !cursor_uleb128(rows, &function))
		return false;
	array_push(&reader->scopes, (struct name){.function = function - 1,
						  .text = text,
						  .file = file,
						  .line = start_line,
						  .start_line = start_line,
						  .stage = stage});
	return true;
}

static bool read_row(struct reader *reader)
{
	struct cursor *rows = &reader->rows;
	uint64_t count, id, step;

	reader->frames.count = 0;
	if (!cursor_uleb128(rows, &count) || !count)
		return false;
	while (count--) {
		if (!cursor_uleb128(rows, &id) || id > reader->scopes.count ||
		    (id == reader->scopes.count && !read_scope(reader)) ||
		    !cursor_uleb128(rows, &step))
			return false;
		reader->scopes.items[id].line += unzigzag(step);
		array_push(&reader->frames, (struct row_frame){id, reader->scopes.items[id].line});
	}
	reader->span.start = reader->span.end;
	reader->span.end = cursor_uleb128(rows, &step) ? reader->span.start + step : reader->end;
	return true;
}

static bool open_block(struct reader *reader, uint64_t address)
{
	const struct name_index *index = reader->index;
	size_t next = array_count_up_to(&index->blocks, address);
	struct cursor packed = message_cursor(&index->packed);
	const struct index_block *block;

	if (!next || address >= index->end)
		return false;
	block = &index->blocks.items[next - 1];
	if (!cursor_take(&packed, block->offset) || block->size > packed.left ||
	    block->unpacked_size > MAX_BLOCK_SIZE)
		return false;
	reader->unpacked.count = 0;
	if (libdeflate_deflate_decompress(reader->decompressor, packed.next, block->size,
					  message_extend(&reader->unpacked, block->unpacked_size),
					  block->unpacked_size, NULL) != LIBDEFLATE_SUCCESS)
		return false;

	reader->rows = message_cursor(&reader->unpacked);
	reader->end = next < index->blocks.count ? block[1].start : index->end;
	reader->span.end = block->start;
	reader->scopes.count = 0;
	return cursor_take(&reader->rows, 1); /* the first row is 0 from the start */
}

static bool seek(struct reader *reader, uint64_t address)
{
	if (address >= reader->end && !open_block(reader, address))
		return false;
	while (address >= reader->span.end)
		if (!read_row(reader))
			return false;
	return true;
}

/* Returns the end of the addresses that the entries hold for. */
static uint64_t add_entries(const struct reader *reader, uint64_t address, struct names *names)
{
	const struct name *outermost = &reader->scopes.items[reader->frames.items[0].scope];
	bool stands_alone = !outermost->text[0] && outermost->function == NO_FUNCTION;
	struct span span = stands_alone ? (struct span){address, address + 1} : reader->span;

	for (size_t i = 0; i < reader->frames.count; i++) {
		struct name name = reader->scopes.items[reader->frames.items[i].scope];

		name.span = span;
		name.function = stands_alone ? address : outermost->function;
		name.line = reader->frames.items[i].line;
		name.depth = i;
		names_add(names, &name);
	}
	return span.end;
}

void name_index_look_up(const struct name_index *index, address_list *addresses,
			struct names *names)
{
	cleanup(reader_clear) struct reader reader = {
		.index = index,
		.decompressor = libdeflate_alloc_decompressor(),
	};
	uint64_t done = 0;
	size_t kept = 0;

	if (!reader.decompressor)
		out_of_memory();
	array_each(address, addresses) {
		if (*address < done)
			continue;
		if (seek(&reader, *address))
			done = add_entries(&reader, *address, names);
		else
			addresses->items[kept++] = *address;
	}
	addresses->count = kept;
	names_sort(names);
}
