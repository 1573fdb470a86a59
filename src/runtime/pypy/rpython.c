#include "runtime/pypy/rpython.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "pypy.h"

#define MAX_LISTING_BYTES MIB(4)
#define MAX_INFLATIONS 16
#define ZLIB_BEST_HEADER 0xda78
#define LINE_START "member"

/* An entry of the collector's table starts with a mark, flags, and its number in the listing. */
#define ENTRY_MARK 0x58000000
#define ENTRY_FLAGS 0x03ff0000
#define MAX_ENTRY_NUMBER 0xffff
#define ENTRY_OBJECT_SIZE 16
#define ENTRY_BYTES 32 /* twice that for a type of variable size */
#define ENTRY_IS_VARIABLE 0x10000

#define NOT_A_THREAD 0xffffffff

#define each_word(at, program, first) \
	for (uint64_t at = (first); (at) - (program)->address < (program)->data.left; (at) += WORD)

uint64_t rpython_word(const struct rpython *program, uint64_t address)
{
	uint64_t offset = address - program->address, word = 0;

	if (offset < program->data.left && program->data.left - offset >= WORD)
		memcpy(&word, program->data.next + offset, WORD);
	return word;
}

static char *inflate_listing(struct cursor packed)
{
	autofree char *listing = xmalloc(MAX_LISTING_BYTES + 1);
	uLongf size = MAX_LISTING_BYTES;

	if (uncompress((Bytef *)listing, &size, packed.next, packed.left) != Z_OK)
		return NULL;
	listing[size] = '\0';
	return text_after(listing, LINE_START "0 ") ? TAKE_PTR(listing) : NULL;
}

/* It is an array of bytes: a length, and then a zlib stream. */
static char *find_listing(const struct rpython *program)
{
	unsigned tries = 0;

	each_word(at, program, program->address + WORD) {
		struct cursor rest = program->data;
		const void *packed;
		char *listing;
		uint64_t size;

		if ((uint16_t)rpython_word(program, at) != ZLIB_BEST_HEADER)
			continue;
		size = rpython_word(program, at - WORD);
		cursor_take(&rest, at - program->address);
		packed = size > KIB(1) && size < MIB(1) ? cursor_take(&rest, size) : NULL;
		listing = packed ? inflate_listing(cursor_of(packed, size)) : NULL;
		if (listing || (packed && ++tries == MAX_INFLATIONS))
			return listing;
	}
	return NULL;
}

static bool is_entry(const struct rpython *program, uint64_t address, uint64_t number)
{
	return (rpython_word(program, address) & ~(uint64_t)ENTRY_FLAGS) == (ENTRY_MARK | number);
}

/* Entry 0 is one unused word, so that no type has the id 0. */
static uint64_t find_table(const struct rpython *program)
{
	each_word(at, program, program->address + WORD) {
		bool is_variable = rpython_word(program, at) & ENTRY_IS_VARIABLE;

		if (is_entry(program, at, 1) &&
		    is_entry(program, at + (ENTRY_BYTES << is_variable), 2))
			return at - WORD;
	}
	return 0;
}

bool rpython_read_types(struct rpython *program)
{
	program->listing = find_listing(program);
	program->table = find_table(program);
	return program->listing && program->table;
}

void rpython_clear(struct rpython *program)
{
	free(TAKE_PTR(program->listing));
}

/* A line is "member584  GcStruct NAME { super, inst_a, inst_b }". */
static const char *find_line(const char *listing, const char *name, uint64_t *number)
{
	for (const char *line = listing; (line = strchr(line, '\n')); line++) {
		const char *digits = text_after(line, "\n" LINE_START), *rest;
		char *end;

		if (!digits)
			continue;
		*number = strtoull(digits, &end, 10);
		rest = text_after(end + strspn(end, " "), "GcStruct ");
		rest = rest ? text_after(rest, name) : NULL;
		if (rest && text_after(rest, " {"))
			return rest + 1;
	}
	return NULL;
}

bool rpython_find_type(const struct rpython *program, const char *name, struct rpython_type *ret)
{
	uint64_t number;
	const char *fields = find_line(program->listing, name, &number);

	if (!fields || number > MAX_ENTRY_NUMBER)
		return false;
	each_word(at, program, program->table) {
		if (!is_entry(program, at, number))
			continue;
		*ret = (struct rpython_type){(uint32_t)(at - program->table),
					     rpython_word(program, at + ENTRY_OBJECT_SIZE), fields};
		return true;
	}
	return false;
}

static bool is_named(const char *text, size_t length, const char *name)
{
	return name && strlen(name) == length && memcmp(text, name, length) == 0;
}

uint16_t rpython_field(const struct rpython_type *type, uint16_t start, const char *field)
{
	const char *next = text_after(type->fields, "{ super");

	for (uint16_t offset = start; next && offset < KIB(4);) {
		size_t length;

		next += strspn(next, ", ");
		length = strcspn(next, ", }\n");
		if (!length)
			return field ? 0 : offset;
		if (is_named(next, length, field))
			return offset;
		/* There is one object space, so a reference to it takes no room. */
		if (!is_named(next, length, "inst_space"))
			offset += WORD;
		next += length;
	}
	return 0;
}

bool rpython_is_a(const struct rpython *program, uint64_t object, uint32_t type)
{
	return (uint32_t)rpython_word(program, object) == type;
}

uint64_t rpython_next_object(const struct rpython *program, uint32_t type, uint64_t after)
{
	each_word(at, program, after ? after + WORD : program->address)
		if (rpython_is_a(program, at, type))
			return at;
	return 0;
}

/* It is marked as no thread, and until one starts both of its links lead to itself. */
uint64_t rpython_find_threads(const struct rpython *program)
{
	each_word(at, program, program->address)
		if (rpython_word(program, at) == NOT_A_THREAD &&
		    rpython_word(program, at + RPYTHON_THREAD_NEXT - WORD) == at &&
		    rpython_word(program, at + RPYTHON_THREAD_NEXT) == at)
			return at;
	return 0;
}
