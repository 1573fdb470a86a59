#include "runtime/cpython/frames.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/units.h"
#include "runtime/cpython/frame_locals.h"
#include "runtimes.h"

#define MAX_CACHE_BYTES MIB(32)

/* What mostly tells a code object from an earlier one at its address. */
struct code_key {
	uint64_t address, first_line;
	uint64_t parts[CODE_PART_COUNT];
};

void code_cache_refresh(struct code_cache *cache)
{
	interner_clear(&cache->keys);
	array_free(&cache->known);
}

void code_cache_clear(struct code_cache *cache)
{
	code_cache_refresh(cache);
	interner_clear(&cache->records);
}

/* The id is a hash of all the rest, so it holds for any process. */
static bool describe(struct target *target, const struct code_key *key, struct message *record)
{
	struct code_record head = {
		.type = RECORD_CODE,
		.first_line = (int32_t)key->first_line,
		.runtime = RUNTIME_CPYTHON,
		.line_format = target->layout->code_line_format,
	};

	message_add(record, head);
	for (enum code_part part = 0; part < CODE_PART_COUNT; part++) {
		struct contents contents;

		if (!object_contents(target, key->parts[part], &contents))
			return false;
		head.size[part] = MIN(contents.size, code_part_limit(part));
		head.width[part] = contents.width;
		if (!read_memory(target, message_extend(record, head.size[part]), head.size[part],
				 contents.address))
			return false;
	}
	head.id = XXH3_64bits_withSeed(record->items, record->count,
				       XXH3_64bits(&head, sizeof(head)));
	memcpy(record->items, &head, sizeof(head));
	return true;
}

static const struct code_record *look_up(struct target *target, struct code_cache *cache,
					 uint64_t address, const struct object *code)
{
	struct code_key key = {address, (uint32_t)field(code, target->layout->code_first_line), {}};
	autoarray struct message record = {};
	uint32_t index, count = interner_count(&cache->records);

	for (enum code_part part = 0; part < CODE_PART_COUNT; part++)
		key.parts[part] = code_part(target->layout, code, part);
	if (interner_find(&cache->keys, &key, sizeof(key), &index))
		return interner_get(&cache->records, cache->known.items[index], NULL);
	if (cache->keys.bytes + cache->records.bytes > MAX_CACHE_BYTES ||
	    object_kind(target, address) != KIND_CODE || !describe(target, &key, &record))
		return NULL;

	index = interner_add(&cache->records, record.items, record.count);
	if (index == count)
		message_add_array(cache->sent, &record);
	interner_add(&cache->keys, &key, sizeof(key));
	array_push(&cache->known, index);
	return interner_get(&cache->records, index, NULL);
}

/* Copies the code object of a frame's copy, and returns its address. */
static uint64_t copy_code(struct target *target, const struct object *frame, struct object *code)
{
	uint64_t address = frame_code(target->layout, frame);

	read_object(target, code, target->layout->code_size, address);
	return address;
}

const struct code_record *frame_name(struct target *target, struct code_cache *cache,
				     const struct object *frame, struct python_frame *ret)
{
	struct object code;
	const struct code_record *record =
		look_up(target, cache, copy_code(target, frame, &code), &code);

	if (record)
		*ret = (struct python_frame){
			.code = record->id,
			.instruction = frame_instruction(target, target->layout, frame, &code),
		};
	return record;
}

const struct code_record *frame_read(struct target *target, struct code_cache *cache,
				     uint64_t address, python_frames *frames)
{
	const struct code_record *record;
	struct python_frame named;
	struct object frame;

	read_object(target, &frame, target->layout->frame_size, address);
	record = frame_name(target, cache, &frame, &named);
	if (record && cache->variables)
		named.entry = locals_read(target, address, cache->variables);
	if (record && cache->frames)
		array_push(cache->frames, address);
	if (record)
		array_push(frames, named);
	return record;
}

bool frame_is_hidden(struct target *target, const struct object *frame)
{
	struct object code;
	uint64_t address = copy_code(target, frame, &code);

	return frame_is_entry(target->layout, frame) ||
	       (code_is_shim(target->layout, &code) && object_kind(target, address) == KIND_CODE);
}

uint64_t thread_leaf(struct target *target, uint64_t thread_state)
{
	const struct cpython_layout *layout = target->layout;
	uint64_t leaf = read_word(target, thread_state + layout->thread_frame);

	return present(layout->cframe_frame) ? read_word(target, leaf + layout->cframe_frame)
					     : leaf;
}

void frames_list(struct target *target, uint64_t leaf, address_list *addresses)
{
	autoarray address_list chain = {};

	read_linked_list(target, leaf, target->layout->frame_previous, 0, MAX_PYTHON_FRAMES,
			 &chain);
	for (size_t i = chain.count; i-- > 0;)
		array_push(addresses, chain.items[i]);
}

bool frames_read_from(struct target *target, struct code_cache *cache, uint64_t leaf, uint64_t root,
		      python_frames *frames)
{
	const struct cpython_layout *layout = target->layout;
	autoarray address_list chain = {};
	struct object frame;

	/* The chain is followed first and in one go, since it is what changes. */
	if (read_linked_list(target, leaf, layout->frame_previous, root, MAX_FRAME_STEPS, &chain) !=
		    root ||
	    (root && !frame_read(target, cache, root, frames)))
		return false;

	/* A frame that has been left meanwhile ends the part that can be told. */
	for (size_t i = chain.count; i-- > 0;) {
		read_object(target, &frame, layout->frame_size, chain.items[i]);
		if (!frame_is_hidden(target, &frame) &&
		    !frame_read(target, cache, chain.items[i], frames))
			break;
	}
	return true;
}
