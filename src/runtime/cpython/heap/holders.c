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
	bool is_namespace;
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
	reference_list references; /* of the node at hand */
};

static void walk_clear(struct walk *walk)
{
	types_clear(&walk->types);
	interner_clear(&walk->seen);
	interner_clear(&walk->paths);
	array_free(&walk->nodes);
	array_free(&walk->frames);
	array_free(&walk->references);
}

/* The type of a live object that can hold others and has not been met before, or NULL. */
static const struct type *claim(struct walk *walk, uint64_t object)
{
	const struct type *type;

	if (interner_find(&walk->seen, &object, sizeof(object), &(uint32_t){0}))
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

static void measure(struct walk *walk, const struct node *node)
{
	bool is_fixed = node->is_namespace || node->type->kind == KIND_TUPLE;
	autofree char *path = NULL;
	uint64_t length;

	if (!container_length(walk->target, node->object, node->type, &length) ||
	    (is_fixed && length < LEAST_FIXED_LENGTH))
		return;
	path = xasprintf("%s%s", node->path, node->is_namespace ? ".__dict__" : "");
	tally_add(walk->tally, (struct tally_key){path, node->type->name},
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
	measure(walk, &node);
}

static bool is_identifier(const char *text)
{
	for (const char *c = text; *c; c++)
		if (!(*c & 0x80) && *c != '_' && !isalnum(*c))
			return false;
	return *text && !isdigit(*text);
}

/* The compiler interns the names in a program. Others have come from its data, as keys do. */
static char *name_text(struct target *target, uint64_t name)
{
	const struct cpython_layout *layout = target->layout;
	bool is_interned =
		read_u32(target, name + layout->str_state) % (1U << layout->str_kind_shift);
	autofree char *text = is_interned ? object_printable(target, name) : NULL;

	return text && is_identifier(text) ? TAKE_PTR(text) : xstrdup("*");
}

static char *path_through(struct target *target, const char *path,
			  const struct reference *reference, const struct type *type)
{
	autofree char *name = reference->name ? name_text(target, reference->name) : NULL;

	switch (reference->role) {
	case AS_ATTRIBUTE:
		return xasprintf("%s.%s", path, name ?: "*");
	case AS_VARIABLE:
		return xasprintf("%s().%s", path, name ?: "*");
	case AS_ITEM:
		return xasprintf("%s[*]", path);
	case AS_FIELD:
		return xasprintf("%s.<%s>", path, type->name);
	default:
		return reference->member ? xasprintf("%s.%s", path, reference->member)
					 : xstrdup(path);
	}
}

/* Uses up the references. */
static void follow(struct walk *walk, const char *from, uint32_t allowance)
{
	array_each(reference, &walk->references) {
		const struct type *type = claim(walk, reference->object);
		autofree char *path =
			type ? path_through(walk->target, from, reference, type) : NULL;

		if (type)
			add_node(walk, (struct node){reference->object, type, path, allowance,
						     reference->role == AS_NAMESPACE});
	}
	walk->references.count = 0;
}

static void follow_names(struct walk *walk, struct node node)
{
	struct target *target = walk->target;
	uint64_t frame = object_frame(target, node.object, node.type);

	if (frame)
		array_push(&walk->frames, frame);
	walk->tally->losses[HEAP_LOSS_ITEMS] +=
		node.is_namespace
			? references_in_namespace(target, node.object, &walk->references)
			: references_by_name(target, node.object, node.type, &walk->references);
	follow(walk, node.path, node.allowance);
}

static void follow_items(struct walk *walk, struct node node)
{
	uint64_t length, entered;

	if (node.is_namespace || !container_length(walk->target, node.object, node.type, &length))
		return;
	references_as_items(walk->target, node.object, node.allowance, &walk->references);
	entered = walk->references.count;
	walk->tally->losses[HEAP_LOSS_ITEMS] += length - MIN(length, entered);
	follow(walk, node.path, MAX(node.allowance / (entered ?: 1), LEAST_ITEMS));
}

static void follow_fields(struct walk *walk, struct node node)
{
	references_in_fields(walk->target, node.object, node.type, &walk->references);
	follow(walk, node.path, node.allowance);
}

/* A path starts anew at the function, which is the same whoever runs it or keeps it suspended. */
static void follow_variables(struct walk *walk, uint64_t frame)
{
	struct target *target = walk->target;
	uint64_t code = read_reference(target, frame + target->layout->frame_code);
	autofree char *function = NULL;

	if (object_kind(target, code) == KIND_CODE)
		function = object_printable(target,
					    read_word(target, code + target->layout->code_name));
	if (!function)
		return;
	references_in_frame(target, frame, &walk->references);
	follow(walk, function, MOST_ITEMS);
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
		add_node(walk, (struct node){module, type, name, MOST_ITEMS, false});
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
