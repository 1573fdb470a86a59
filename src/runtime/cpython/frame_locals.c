#include "runtime/cpython/frame_locals.h"

#include <sys/param.h>

#include "base/units.h"
#include "runtime/cpython/object.h"
#include "runtime/cpython/values.h"
#include "runtime/variables.h"

/* Kinds of variable, from 3.11, whose slot holds a cell with the value. */
#define KIND_IN_CELL (0x40 | 0x80)

struct frame_reader {
	struct target *target;
	uint64_t code, slot; /* the next */
	variable_visitor *visit;
	void *context;
};

struct texts {
	struct target *target;
	variable_list variables;
};

static void read_variable(struct frame_reader *reader, uint64_t name, bool is_in_cell)
{
	struct target *target = reader->target;
	uint64_t object = read_reference(target, reader->slot);

	/* A frame that has only just begun has made no cells yet. */
	if (is_in_cell && object && object_kind(target, object) == KIND_CELL)
		object = read_word(target, object + target->objects->object_size);
	if (object)
		reader->visit(reader->context, name, object);
}

static uint64_t tuple_size(struct target *target, uint64_t tuple)
{
	return read_word(target, tuple + target->objects->list_size);
}

/* Reads the variables that a tuple of the code object names, and moves on past their slots. */
static void read_group(struct frame_reader *reader, uint16_t names_field, bool are_in_cells)
{
	struct target *target = reader->target;
	const struct object_layout *objects = target->objects;
	uint64_t names = read_word(target, reader->code + names_field), first = reader->slot;
	uint64_t kinds = present(objects->code_variable_kinds)
				 ? read_word(target, reader->code + objects->code_variable_kinds)
				 : 0;
	uint64_t count = tuple_size(target, names);

	for (uint64_t i = 0; i < MIN(count, MAX_VARIABLES); i++) {
		uint8_t kind =
			kinds ? read_byte(target, kinds + target->layout->bytes_data + i) : 0;

		reader->slot = first + i * WORD;
		read_variable(reader, read_word(target, names + objects->tuple_items + i * WORD),
			      are_in_cells || kind & KIND_IN_CELL);
	}
	reader->slot = first + count * WORD;
}

void locals_visit(struct target *target, uint64_t frame, variable_visitor *visit, void *context)
{
	const struct object_layout *objects = target->objects;
	struct frame_reader reader = {
		.target = target,
		.code = read_reference(target, frame + target->layout->frame_code),
		.slot = frame + objects->frame_locals,
		.visit = visit,
		.context = context,
	};

	read_group(&reader, objects->code_variables, false);
	if (present(objects->code_closure)) {
		read_group(&reader, objects->code_cell_variables, true);
		read_group(&reader, objects->code_closure, true);
	}
}

/* An argument that an inner function uses is listed twice before 3.11. The cell is the later. */
static void add_text(void *context, uint64_t name_object, uint64_t object)
{
	struct texts *texts = context;
	autofree char *name = object_printable(texts->target, name_object), *text = NULL;

	if (!name || *name == '.') /* which is a comprehension's iterator */
		return;
	text = value_text(texts->target, object);
	variables_set(&texts->variables, name, text);
}

uint32_t locals_read(struct target *target, uint64_t frame, struct interner *table)
{
	struct texts texts = {.target = target};
	uint32_t id;

	locals_visit(target, frame, add_text, &texts);
	id = variables_store(table, &texts.variables);
	variable_list_clear(&texts.variables);
	return id;
}
