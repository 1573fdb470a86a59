#include "runtime/pypy/virtualizable.h"

#include <string.h>

#include "base/units.h"

#define FIELD_NAME "pypy.interpreter.pyframe.PyFrame.inst_last_instr"

/* A trace keeps about five of a frame's fields. The lists of all of them are longer than this. */
#define MAX_KEPT_FIELDS 8

/* The next place after the address `after` that has these bytes, or 0. */
static uint64_t find_bytes(const struct rpython *program, const void *bytes, size_t size,
			   uint64_t after)
{
	struct cursor rest = program->data;
	const uint8_t *found;

	if (after && !cursor_take(&rest, after + 1 - program->address))
		return 0;
	found = memmem(rest.next, rest.left, bytes, size);
	return found ? program->address + (found - program->data.next) : 0;
}

/*
 * The JIT's descriptor of the field. It has the field's index before its name and its offset after,
 * which must be what the list of types has led to.
 */
static uint64_t find_descriptor(const struct rpython *program, const struct rpython_type *type,
				uint16_t offset)
{
	uint64_t string =
		find_bytes(program, FIELD_NAME, strlen(FIELD_NAME), 0) - RPYTHON_STRING_BYTES;
	uint64_t name = find_bytes(program, &string, sizeof(string), 0);

	if (rpython_word(program, name - WORD) != offset / WORD - 1U ||
	    rpython_word(program, name + WORD) != offset)
		return 0;
	for (uint64_t start = name; name - start < type->size; start -= WORD)
		if (rpython_is_a(program, start, type->id))
			return start;
	return 0;
}

uint16_t pypy_find_own_instruction(const struct rpython *program, const struct pypy_frames *frames)
{
	struct rpython_type type;
	uint64_t descriptor;

	if (!rpython_find_type(program, "rpython.jit.backend.llsupport.descr.FieldDescr", &type))
		return 0;
	descriptor = find_descriptor(program, &type, frames->frame_instruction);

	for (uint64_t at = 0;
	     descriptor && (at = find_bytes(program, &descriptor, sizeof(descriptor), at));) {
		uint64_t first = at, length, count = 0;

		while (at - first < MAX_KEPT_FIELDS * WORD &&
		       rpython_is_a(program, rpython_word(program, first - WORD), type.id))
			first -= WORD;
		while (count <= MAX_KEPT_FIELDS &&
		       rpython_is_a(program, rpython_word(program, first + count * WORD), type.id))
			count++;
		length = rpython_word(program, first - WORD);
		if (length == count && count > 1 && count <= MAX_KEPT_FIELDS)
			return (uint16_t)((at - first) / WORD + 1);
	}
	return 0;
}
