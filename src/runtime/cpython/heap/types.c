#include "runtime/cpython/heap/types.h"

#include <string.h>

#include "base/units.h"
#include "runtime/cpython/dict.h"

#define MAX_MEMBERS 256

/* The types of member that hold an object. */
#define MEMBER_OBJECT 6
#define MEMBER_OBJECT_OR_UNSET 16

void types_clear(struct types *types)
{
	array_each(type, &types->all) {
		array_each(member, &(*type)->members)
			free(member->name);
		array_free(&(*type)->members);
		free((*type)->name);
	}
	array_free_deep(&types->all);
	interner_clear(&types->addresses);
}

static char *full_name(struct target *target, uint64_t type)
{
	uint64_t dict = read_word(target, type + target->objects->type_dict);
	uint64_t name_at = type + target->process->build.heap.type_qualified_name;
	autofree char *name = NULL, *module = NULL;

	if (type_flags(target, type) & FLAG_HEAP_TYPE)
		name = object_printable(target, read_word(target, name_at));
	if (!name)
		return type_name(target, type);
	module = object_printable(target, dict_get(target, dict, "__module__"));
	if (!module || strcmp(module, "builtins") == 0)
		return TAKE_PTR(name);
	return xasprintf("%s.%s", module, name);
}

/* A definition starts with its name, and one without a name ends the list. */
static void add_members(struct target *target, uint64_t owner, struct type *type)
{
	const struct cpython_heap_layout *heap = &target->process->build.heap;
	uint64_t definition = read_word(target, owner + heap->type_members), name;

	for (int i = 0; i < MAX_MEMBERS && definition && (name = read_word(target, definition));
	     i++, definition += heap->member_size) {
		uint64_t offset = read_word(target, definition + target->objects->member_offset);
		uint32_t holds = read_u32(target, definition + heap->member_type);

		if ((holds == MEMBER_OBJECT || holds == MEMBER_OBJECT_OR_UNSET) &&
		    offset < type->basic_size && type->members.count < MAX_MEMBERS)
			array_push(&type->members,
				   (struct member){offset, read_c_name(target, name)});
	}
}

static struct type *type_read(struct target *target, uint64_t address)
{
	const struct cpython_heap_layout *heap = &target->process->build.heap;
	struct type *type = xnew(struct type);

	type->name = full_name(target, address);
	type->kind = type_kind(target, address);
	type->flags = type_flags(target, address);
	type->basic_size = read_word(target, address + target->layout->type_basic_size);
	type->prefix = (type->flags & FLAG_COLLECTED ? heap->collector_head : 0) +
		       (type->flags & heap->flag_preheader ? PREHEADER_SIZE : 0);
	for (int i = 0; i < MAX_BASES && address; i++) {
		add_members(target, address, type);
		address = read_word(target, address + target->objects->type_base);
	}
	return type;
}

const struct type *types_get(struct types *types, uint64_t address)
{
	struct type *type;
	uint32_t number;

	if (interner_find(&types->addresses, &address, sizeof(address), &number))
		return types->all.items[number];
	if (address % WORD || !object_is_type(types->target, address))
		return NULL;
	if (types->all.count == MAX_TYPES) {
		types->refused++;
		return NULL;
	}
	type = type_read(types->target, address);
	type->number = interner_add(&types->addresses, &address, sizeof(address));
	array_push(&types->all, type);
	return type;
}
