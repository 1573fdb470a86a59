/*
 * A container goes by the first path that reaches it, and that must be the same in each reading. So
 * the walk is breadth first, and takes what changes least before the rest: names, then items, then
 * the variables of frames. Nameless fields come last, since what they seem to hold may be a guess.
 */
#include "runtime/cpython/heap/holders.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/cpython/asyncio/tasks.h"
#include "runtime/cpython/dict.h"
#include "runtime/cpython/heap/references.h"

#define MAX_NODES 500000
#define MAX_PATH_LENGTH 256

/* A container's first items are entered. The containers among them share its allowance. */
#define MOST_ITEMS 1024
#define LEAST_ITEMS 16

/* Tuples and namespaces are many, and seldom grow. Shorter ones are not measured. */
#define LEAST_FIXED_LENGTH 64

struct node {
	uint64_t object;
	const struct type *type;
	const char *path;
	uint32_t allowance;
};

struct walk {
	struct target *target;
	struct tally *tally;
	struct types types;
	struct interner seen, paths;
	ARRAY(struct node) nodes;
	size_t named, entered, searched; /* how many are done with, as to names, items and fields */
	address_list frames;
	size_t frames_done;
};

static void walk_clear(struct walk *walk)
{
	types_clear(&walk->types);
	interner_clear(&walk->seen);
	interner_clear(&walk->paths);
	array_free(&walk->nodes);
	array_free(&walk->frames);
}

static bool has_met(const struct walk *walk, uint64_t object)
{
	return interner_find(&walk->seen, &object, sizeof(object), &(uint32_t){0});
}

/* The type of a live object that can hold others and has not been met before, or NULL. */
static const struct type *claim(struct walk *walk, uint64_t object)
{
	const struct type *type;

	if (has_met(walk, object))
		return NULL;
	type = types_get(&walk->types, object_type(walk->target, object));
	if (!type || !(type->flags & FLAG_COLLECTED) ||
	    object_references(walk->target, object) <= 0)
		return NULL;
	if (interner_count(&walk->seen) == MAX_NODES) {
		walk->tally->losses[HEAP_LOSS_REFERENCES]++;
		return NULL;
	}
	interner_add(&walk->seen, &object, sizeof(object));
	return type;
}

static void measure(struct walk *walk, const struct node *node, uint64_t least)
{
	uint64_t length;

	if (container_length(walk->target, node->object, node->type, &length) && length >= least)
		tally_add(walk->tally, (struct tally_key){node->path, node->type->name},
			  (struct tally_row){1, length});
}

static void add_node(struct walk *walk, struct node node)
{
	size_t length = strlen(node.path);

	if (length > MAX_PATH_LENGTH) {
		walk->tally->losses[HEAP_LOSS_DEPTH]++;
		return;
	}
	node.path = interner_get(&walk->paths, interner_add(&walk->paths, node.path, length), NULL);
	array_push(&walk->nodes, node);
	measure(walk, &node, node.type->kind == KIND_TUPLE ? LEAST_FIXED_LENGTH : 0);
}

static bool is_identifier(const char *text)
{
	for (const char *c = text; *c; c++)
		if (!(*c & 0x80) && *c != '_' && !isalnum(*c))
			return false;
	return *text && !isdigit(*text);
}

/* The compiler interns the names in a program. Any other has come from data, and gives NULL. */
static char *name_text(struct target *target, uint64_t name)
{
	const struct cpython_layout *layout = target->layout;
	bool is_interned =
		read_u32(target, name + layout->str_state) % (1U << layout->str_kind_shift);
	autofree char *text = is_interned ? object_printable(target, name) : NULL;

	return text && is_identifier(text) ? TAKE_PTR(text) : NULL;
}

static char *path_through(struct target *target, const char *path,
			  const struct reference *reference, const struct type *type)
{
	autofree char *name = NULL;

	switch (reference->role) {
	case AS_ATTRIBUTE:
	case AS_VARIABLE:
		name = name_text(target, reference->name);
		return xasprintf("%s%s.%s", path, reference->role == AS_VARIABLE ? "()" : "",
				 name ?: "*");
	case AS_MEMBER:
		return xasprintf("%s.%s", path, reference->member);
	case AS_ITEM:
		return xasprintf("%s[*]", path);
	default:
		return xasprintf("%s.<%s>", path, type->name);
	}
}

static void follow(struct walk *walk, const char *from, const reference_list *references,
		   uint32_t allowance)
{
	array_each(reference, references) {
		const struct type *type = claim(walk, reference->object);
		autofree char *path =
			type ? path_through(walk->target, from, reference, type) : NULL;

		if (type)
			add_node(walk, (struct node){reference->object, type, path, allowance});
	}
}

/* A dictionary that has been met already is another's namespace, or a container of data. */
static void follow_namespace(struct walk *walk, const char *from, struct attributes names,
			     uint32_t allowance)
{
	const struct type *type = names.dict ? claim(walk, names.dict) : NULL;
	autoarray reference_list references = {};

	if (names.dict && !type)
		return;
	if (type && names.entries.count >= LEAST_FIXED_LENGTH) {
		autofree char *path = xasprintf("%s.__dict__", from);

		measure(walk, &(struct node){names.dict, type, .path = path}, LEAST_FIXED_LENGTH);
	}
	walk->tally->losses[HEAP_LOSS_ITEMS] +=
		references_as_attributes(walk->target, names.entries, &references);
	follow(walk, from, &references, allowance);
}

/* They are mostly a module's, but not those of a script that runpy or a server has run. */
static void follow_globals(struct walk *walk, const struct node *function)
{
	struct target *target = walk->target;
	uint64_t dict =
		read_word(target, function->object + target->process->build.heap.function_globals);
	autofree char *path =
		has_met(walk, dict) ? NULL : xasprintf("%s.__globals__", function->path);

	if (path)
		follow_namespace(walk, path, (struct attributes){dict_entries(target, dict), dict},
				 MOST_ITEMS);
}

static void follow_names(struct walk *walk, struct node node)
{
	struct target *target = walk->target;
	uint64_t frame = object_frame(target, node.object, node.type);
	autoarray reference_list references = {};

	if (node.type->kind == KIND_TYPE && !(type_flags(target, node.object) & FLAG_HEAP_TYPE))
		return;
	if (frame)
		array_push(&walk->frames, frame);
	follow_namespace(walk, node.path, object_attributes(target, node.object), node.allowance);
	if (node.type->kind == KIND_FUNCTION)
		follow_globals(walk, &node);
	references_as_members(target, node.object, node.type, &references);
	follow(walk, node.path, &references, node.allowance);
}

static void follow_items(struct walk *walk, struct node node)
{
	autoarray reference_list references = {};
	uint64_t length;

	if (!container_length(walk->target, node.object, node.type, &length) || !length)
		return;
	references_as_items(walk->target, node.object, node.allowance, &references);
	walk->tally->losses[HEAP_LOSS_ITEMS] += length - MIN(length, references.count);
	follow(walk, node.path, &references,
	       MAX(node.allowance / (references.count ?: 1), LEAST_ITEMS));
}

static void follow_fields(struct walk *walk, struct node node)
{
	autoarray reference_list references = {};

	references_in_fields(walk->target, node.object, node.type, &references);
	follow(walk, node.path, &references, node.allowance);
}

/* A path starts anew at the function, which is the same whoever runs it or keeps it suspended. */
static void follow_variables(struct walk *walk, uint64_t frame)
{
	struct target *target = walk->target;
	uint64_t code = read_reference(target, frame + target->layout->frame_code);
	autoarray reference_list references = {};
	autofree char *function = NULL;

	if (object_kind(target, code) == KIND_CODE && object_references(target, code) > 0)
		function = object_printable(target,
					    read_word(target, code + target->layout->code_name));
	if (!function)
		return;
	references_in_frame(target, frame, &references);
	follow(walk, function, &references, MOST_ITEMS);
}

/* All that there is to follow, but for fields. */
static void spread(struct walk *walk)
{
	while (!out_of_budget(walk->target)) {
		if (walk->named < walk->nodes.count)
			follow_names(walk, walk->nodes.items[walk->named++]);
		else if (walk->entered < walk->nodes.count)
			follow_items(walk, walk->nodes.items[walk->entered++]);
		else if (walk->frames_done < walk->frames.count)
			follow_variables(walk, walk->frames.items[walk->frames_done++]);
		else
			break;
	}
}

static void add_module(struct walk *walk, uint64_t module, const char *name)
{
	const struct type *type = name ? claim(walk, module) : NULL;

	if (type)
		add_node(walk, (struct node){module, type, name, MOST_ITEMS});
}

/*
 * A module goes to the end of sys.modules when it has been run, so one that defines a name comes
 * before those that import it. Only the main one, which imports them all, is there from the start.
 */
static void add_modules(struct walk *walk, uint64_t interpreter)
{
	struct target *target = walk->target;
	uint64_t main = interpreter_module(target, interpreter, "__main__");
	struct dict_entries modules;

	if (!dict_open(target,
		       read_word(target, interpreter + target->objects->interpreter_modules),
		       &modules))
		return;
	for (uint64_t i = 0; i < modules.count && !out_of_budget(target); i++) {
		struct dict_entry entry = dict_entry(target, &modules, i);
		autofree char *name = object_printable(target, entry.key);

		if (entry.value != main)
			add_module(walk, entry.value, name);
	}
	add_module(walk, main, "__main__");
}

/* The oldest threads last longest. Each one's frames are followed at once, while they are there. */
static void spread_from_stacks(struct walk *walk)
{
	struct target *target = walk->target;
	cleanup(suspended_list_clear) struct suspended_list stacks = {};
	cleanup(code_cache_clear) struct code_cache code = {.sent = &stacks.code,
							    .frames = &walk->frames};
	autoarray address_list threads = {};

	memory_cache_refresh(&target->memory);
	read_thread_states(target, &threads);
	for (size_t i = threads.count; i-- > 0;) {
		frames_list(target, thread_leaf(target, threads.items[i]), &walk->frames);
		spread(walk);
	}
	if (asyncio_supported(&target->process->build))
		asyncio_read_tasks(target, &code, &stacks);
	spread(walk);
}

void holders_measure(struct target *target, struct tally *tally)
{
	cleanup(walk_clear) struct walk walk = {target, tally, .types.target = target};
	autoarray address_list interpreters = {};

	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		add_modules(&walk, *interpreter);
	spread(&walk);
	spread_from_stacks(&walk);
	while (walk.searched < walk.nodes.count && !out_of_budget(target)) {
		follow_fields(&walk, walk.nodes.items[walk.searched++]);
		spread(&walk);
	}
	tally->losses[HEAP_LOSS_REFERENCES] +=
		walk.nodes.count - walk.searched + walk.types.refused;
}
