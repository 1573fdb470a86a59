#include "runtime/cpython/heap/references.h"

#include <sys/param.h>

#include "base/units.h"
#include "runtime/cpython/frame_locals.h"

#define MAX_LENGTH (UINT64_C(1) << 40)
#define MAX_FIELD_BYTES 512
#define MAX_CELLS 256
#define MAX_PASSED_SLOTS 65536 /* in search of the first items: a cache empties its oldest */

static void add(reference_list *list, struct reference reference)
{
	if (reference.object)
		array_push(list, reference);
}

static void add_member(struct target *target, uint64_t field, const char *name,
		       reference_list *list)
{
	add(list, (struct reference){read_word(target, field), AS_MEMBER, .member = name});
}

uint64_t references_as_attributes(struct target *target, struct dict_entries names,
				  reference_list *list)
{
	for (uint64_t i = 0; i < MIN(names.count, MAX_NAMES); i++) {
		struct dict_entry entry = dict_entry(target, &names, i);

		add(list, (struct reference){entry.value, AS_ATTRIBUTE, .name = entry.key});
	}
	return names.count - MIN(names.count, MAX_NAMES);
}

static void add_variable(void *list, uint64_t name, uint64_t object)
{
	add(list, (struct reference){object, AS_VARIABLE, .name = name});
}

void references_in_frame(struct target *target, uint64_t frame, reference_list *list)
{
	locals_visit(target, frame, add_variable, list);
}

static uint64_t slot_at(struct target *target, struct slots slots, uint64_t index)
{
	return read_word(target, slots.first + index * slots.size);
}

/* From 3.11 the names of a closure's variables are the last of all its code's. */
static void add_closure(struct target *target, uint64_t function, reference_list *list)
{
	const struct object_layout *objects = target->objects;
	uint16_t names_field =
		present(objects->code_closure) ? objects->code_closure : objects->code_variables;
	struct slots cells =
		object_slots(target, read_word(target, function + objects->function_closure));
	struct slots names;

	if (!cells.count)
		return;
	names = object_slots(
		target, read_word(target, read_word(target, function + objects->function_code) +
						  names_field));
	for (uint64_t i = 0; i < MIN(cells.count, MAX_CELLS) && cells.count <= names.count; i++)
		add_variable(list, slot_at(target, names, names.count - cells.count + i),
			     read_word(target, slot_at(target, cells, i) + objects->object_size));
}

/* Whether its fields hold anything of the program's that is not reached in a better way. */
static bool has_fields(const struct type *type)
{
	switch (type->kind) {
	case KIND_WEAKREF:
	case KIND_MODULE:
	case KIND_TYPE:
	case KIND_FUNCTION:
	case KIND_CODE:
	case KIND_FRAME:
		return false;
	default:
		return true;
	}
}

static uint16_t length_field(const struct target *target, const struct type *type)
{
	switch (type->kind) {
	case KIND_DICT:
		return target->process->build.heap.dict_length;
	case KIND_SET:
		return target->process->build.heap.set_length;
	case KIND_LIST:
	case KIND_TUPLE:
	case KIND_DEQUE:
		return target->objects->list_size;
	default:
		return CPYTHON_ABSENT;
	}
}

void references_as_members(struct target *target, uint64_t object, const struct type *type,
			   reference_list *list)
{
	const struct cpython_heap_layout *heap = &target->process->build.heap;

	if (type->kind == KIND_FUNCTION) {
		add_closure(target, object, list);
		add_member(target, object + heap->function_defaults, "__defaults__", list);
		add_member(target, object + heap->function_kw_defaults, "__kwdefaults__", list);
	} else if (has_fields(type)) {
		array_each(member, &type->members)
			add_member(target, object + member->offset, member->name, list);
	}
}

void references_as_items(struct target *target, uint64_t container, size_t most,
			 reference_list *list)
{
	struct dict_entries entries = dict_entries(target, container);
	struct slots slots = object_slots(target, container);
	uint64_t count = MIN(entries.count ?: slots.count, MAX_PASSED_SLOTS);

	most += list->count;
	for (uint64_t i = 0; i < count && list->count < most; i++) {
		uint64_t item = entries.count ? dict_entry(target, &entries, i).value
					      : slot_at(target, slots, i);

		add(list, (struct reference){item, .role = AS_ITEM});
	}
}

void references_in_fields(struct target *target, uint64_t object, const struct type *type,
			  reference_list *list)
{
	if (type->flags & FLAG_HEAP_TYPE)
		add_member(target, object + target->layout->object_type, "__class__", list);
	if (!has_fields(type) || present(length_field(target, type)) ||
	    object_frame(target, object, type))
		return;
	for (uint64_t at = target->objects->object_size;
	     at < MIN(type->basic_size, MAX_FIELD_BYTES); at += WORD)
		add(list, (struct reference){read_word(target, object + at), .role = AS_FIELD});
}

bool container_length(struct target *target, uint64_t object, const struct type *type,
		      uint64_t *ret)
{
	uint16_t field = length_field(target, type);

	return present(field) && read_memory(target, ret, sizeof(*ret), object + field) &&
	       *ret < MAX_LENGTH;
}

/* Up to 3.10 frames are objects, and a generator has one as a member. */
uint64_t object_frame(struct target *target, uint64_t object, const struct type *type)
{
	const struct cpython_layout *layout = target->layout;

	if (!present(layout->frame_owner))
		return type->kind == KIND_FRAME ? object : 0;
	if (type->kind != KIND_GENERATOR && type->kind != KIND_COROUTINE &&
	    type->kind != KIND_ASYNC_GENERATOR)
		return 0;
	if (read_byte(target, object + layout->generator_state) == target->objects->state_cleared)
		return 0;
	return object + layout->generator_frame;
}
