/*
 * Greenlets are read in groups, each twice. Most wait in the same few places, which are named for
 * the whole group after each reading: so the code is that of each greenlet that has held still.
 */
#include "runtime/cpython/greenlet/stacks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtime/cpython/greenlet/heap.h"
#include "runtime/cpython/greenlet/spawned.h"
#include "runtime/cpython/labels.h"

#define GROUP_SIZE 32
#define MAX_READINGS 5
#define UNREADABLE 1 /* as a frame's address */

/* An instruction of some code, at which frames stand. */
struct place {
	struct object frame; /* a copy of the first */
	struct python_frame named;
	const struct code_record *code; /* NULL if it is hidden, unreadable or changing */
	bool is_hidden;
};

struct reading {
	uint64_t object, leaf;
	struct greenlet_stack stack;
	ARRAY(uint32_t) places; /* from the root on */
	bool is_cut;
	struct message findings;
};

struct member {
	const struct greenlet *greenlet;
	struct reading reading;
	char *name;
	bool holds_still;
};

struct reader {
	struct target *target;
	struct code_cache *code;
	struct suspended_list *list;

	struct member members[GROUP_SIZE];
	size_t count;
	struct interner keys; /* numbered like `places` */
	ARRAY(struct place) places;
	struct reading again;
	address_list addresses;
	python_frames frames;
};

bool greenlets_supported(const struct cpython_build *build)
{
	return greenlets_are_readable(&build->objects);
}

static uint32_t place_of(struct reader *reader, const struct object *frame)
{
	const struct cpython_layout *layout = reader->target->layout;
	uint64_t instruction = field(frame, layout->frame_instruction);
	uint64_t key[] = {frame_code(layout, frame),
			  layout->frame_lasti_unit ? (uint32_t)instruction : instruction};
	uint32_t index = interner_add(&reader->keys, key, sizeof(key));

	if (index == reader->places.count)
		array_push(&reader->places, (struct place){.frame = *frame});
	return index;
}

/* 0 if its memory has meanwhile gone to something else than a greenlet of that thread. */
static uint64_t object_of(struct target *target, const struct greenlet *greenlet)
{
	const struct greenlet_layout *layout = &target->greenlets->memo.layout;
	uint64_t object = read_word(target, greenlet->pimpl + layout->object);
	uint64_t main = greenlet->owner->main;

	if (object != main && read_word(target, greenlet->pimpl + layout->main) != main)
		return 0;
	return greenlet_pimpl(target, target->layout, object) == greenlet->pimpl ? object : 0;
}

static void read_greenlet(struct reader *reader, const struct greenlet *greenlet,
			  struct reading *reading)
{
	struct target *target = reader->target;
	const struct cpython_layout *layout = target->layout;
	const struct greenlet_stack *stack = &reading->stack;
	struct object frame;

	reader->addresses.count = reading->places.count = reading->is_cut = 0;
	reading->object = object_of(target, greenlet);
	read_memory(target, &reading->stack, sizeof(reading->stack),
		    greenlet->pimpl + target->greenlets->memo.layout.stack);
	if (!reading->object)
		reading->stack = (struct greenlet_stack){};
	reading->leaf = stack->top_frame ? greenlet_leaf(target, layout, stack->top_frame) : 0;
	if (stack->top_frame)
		frames_list(target, reading->leaf ?: UNREADABLE, &reader->addresses);
	array_each(address, &reader->addresses) {
		read_object(target, &frame, layout->frame_size, *address);
		if (!reading->places.count)
			reading->is_cut = field(&frame, layout->frame_previous);
		array_push(&reading->places, place_of(reader, &frame));
	}
	labels_of_frames(target, &reader->addresses, stack->context, &reading->findings);
}

static void reading_clear(struct reading *reading)
{
	array_free(&reading->places);
	array_free(&reading->findings);
}

/* One that only runs compiled code has no frames. */
static bool is_suspended(const struct greenlet_stack *stack)
{
	return stack->start && (stack->top_frame || stack->saved);
}

/* Nothing that was read before the frames will do: their code may be newer. */
static void name_places(struct reader *reader, bool is_again)
{
	memory_cache_refresh(&reader->target->memory);
	code_cache_refresh(reader->code);
	array_each(place, &reader->places) {
		const struct code_record *code = NULL;

		place->is_hidden = frame_is_hidden(reader->target, &place->frame);
		if (!place->is_hidden)
			code = frame_name(reader->target, reader->code, &place->frame,
					  &place->named);
		place->code = is_again && code != place->code ? NULL : code;
	}
}

/* gevent's greenlets can be given a name. Others go by their address, as Python prints them. */
static char *read_name(struct target *target, const struct member *member)
{
	uint64_t object = member->reading.object;

	if (object == member->greenlet->owner->main)
		return xstrdup("main");
	return object_text(target, object_attribute(target, object, "name"))
		       ?: xasprintf("Greenlet-0x%" PRIx64, object);
}

/* Such names, and gevent's own Greenlet-1, would keep the stacks of like greenlets from merging. */
static char *marker_for(const char *name)
{
	return *name && !text_after(name, "Greenlet-") ? xasprintf("[greenlet %s]", name)
						       : xstrdup("[greenlet]");
}

static bool holds_still(struct reader *reader, const struct member *member)
{
	const struct reading *first = &member->reading, *again = &reader->again;
	autofree char *name = read_name(reader->target, member);

	read_greenlet(reader, member->greenlet, &reader->again);
	if (strcmp(name, member->name) != 0 || first->object != again->object ||
	    first->stack.start != again->stack.start ||
	    first->stack.top_frame != again->stack.top_frame ||
	    first->places.count != again->places.count ||
	    !message_equals(&first->findings, &again->findings))
		return false;
	for (size_t i = 0; i < first->places.count; i++)
		if (first->places.items[i] != again->places.items[i])
			return false;
	return true;
}

/* False if one of its frames has no name, or if it has switched since its task was read. */
static bool keep(struct reader *reader, const struct member *member)
{
	const struct reading *reading = &member->reading;
	struct suspended_stack stack = {member->greenlet->owner->ident, STATE_SLEEPING,
					.lacks_root = reading->is_cut};
	autofree char *marker = marker_for(member->name);
	const struct code_record *leaf = NULL;

	reader->frames.count = 0;
	array_each(index, &reading->places) {
		const struct place *place = &reader->places.items[*index];

		if (place->is_hidden)
			continue;
		if (!place->code)
			return false;
		array_push(&reader->frames, place->named);
		leaf = place->code;
	}
	if (leaf && spawned_is_taken(reader->target, member->greenlet->owner, reading->leaf))
		return true;
	if (leaf && spawned_is_sqlalchemys(leaf))
		return false;
	if (suspended_list_add(reader->list, stack, member->name, marker, &reader->frames))
		suspended_list_label(reader->list, &reading->findings);
	return true;
}

/* Leaves in the group those that should be tried again. */
static void try_group(struct reader *reader)
{
	struct member *first = reader->members, *end = first + TAKE(reader->count, 0);
	struct target *target = reader->target;

	interner_clear(&reader->keys);
	reader->places.count = 0;
	memory_cache_refresh(&target->memory);
	for (struct member *member = first; member < end; member++) {
		read_greenlet(reader, member->greenlet, &member->reading);
		member->name = read_name(target, member);
	}
	name_places(reader, false);

	memory_cache_refresh(&target->memory);
	for (struct member *member = first; member < end; member++)
		member->holds_still =
			is_suspended(&member->reading.stack) && holds_still(reader, member);
	name_places(reader, true);

	for (struct member *member = first; member < end; member++) {
		if (is_suspended(&member->reading.stack) &&
		    !(member->holds_still && keep(reader, member)))
			reader->members[reader->count++].greenlet = member->greenlet;
		free(member->name);
	}
}

static void read_group(struct reader *reader, const struct greenlet *first, size_t count)
{
	for (reader->count = 0; reader->count < count; reader->count++)
		reader->members[reader->count].greenlet = first + reader->count;
	for (int i = 0; i < MAX_READINGS && reader->count; i++)
		try_group(reader);
	reader->list->greenlets.unread += reader->count;
}

void greenlets_read(struct target *target, struct code_cache *code, struct suspended_list *list)
{
	struct reader reader = {target, code, .list = list};
	autoarray greenlet_list found = {};

	if (!target->greenlets || !target->greenlets->owners.count)
		return;
	address_list_sort(&target->greenlets->taken);
	greenlets_find(target, &found, list);
	for (size_t first = 0; first < found.count && !out_of_budget(target); first += GROUP_SIZE)
		read_group(&reader, found.items + first, MIN(found.count - first, GROUP_SIZE));

	for (size_t i = 0; i < GROUP_SIZE; i++)
		reading_clear(&reader.members[i].reading);
	interner_clear(&reader.keys);
	array_free(&reader.places);
	reading_clear(&reader.again);
	array_free(&reader.addresses);
	array_free(&reader.frames);
}
