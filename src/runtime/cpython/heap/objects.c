#include "runtime/cpython/heap/objects.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "runtime/cpython/heap/allocator.h"
#include "runtime/cpython/heap/types.h"

#define PREFIX_STEP 16
#define DEBUG_HOOKS_SIZE 16 /* what they put at the start of each block */
#define MAX_HEAD_SIZE 128   /* of a block, up to the end of its object's type and counts */

/* More references than this are rather an address, in a block that holds no object. */
#define MAX_REFERENCES (UINT64_C(1) << 22)

struct counter {
	struct target *target;
	struct types types;
	const struct allocator *allocator;
	uint64_t padding;		 /* before every prefix */
	ARRAY(struct tally_row) by_type; /* numbered like the types */
	struct message copy;		 /* of the lines that a run lies in */
	ARRAY(bool) is_free;		 /* for each of its blocks */
	uint64_t unread;		 /* bytes */
};

static void counter_clear(struct counter *counter)
{
	types_clear(&counter->types);
	array_free(&counter->by_type);
	array_free(&counter->copy);
	array_free(&counter->is_free);
}

/* Whether the allocator has made this object, and then what it puts before one. */
static bool try_allocator(struct counter *counter, const struct allocator *allocator,
			  uint64_t object)
{
	const struct type *type = types_get(&counter->types, object_type(counter->target, object));
	uint64_t alignment = allocator->alignment;
	autoarray run_list runs = {};

	allocator->list_runs(counter->target, object - object % alignment, alignment, &runs);
	array_each(run, &runs) {
		if (!type || object - run->first >= run->count * run->block_size)
			continue;
		counter->allocator = allocator;
		counter->padding = (object - run->first) % run->block_size - type->prefix;
		return counter->padding == 0 || counter->padding == DEBUG_HOOKS_SIZE;
	}
	return false;
}

/* Returns what stands in the way, or NULL. */
static const char *find_allocator(struct counter *counter)
{
	struct target *target = counter->target;
	autoarray address_list interpreters = {};
	uint64_t modules = 0;

	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters)
		modules = read_word(target, *interpreter + target->objects->interpreter_modules);
	if (object_kind(target, modules) != KIND_DICT)
		return "Python is not running in it";
	if (target->process->build.version.free_threaded)
		return try_allocator(counter, &mimalloc, modules)
			       ? NULL
			       : "its objects are not where a release build's mimalloc keeps them";
	if (try_allocator(counter, &pymalloc_large_pools, modules) ||
	    try_allocator(counter, &pymalloc_small_pools, modules))
		return NULL;
	return "its objects don't come from pymalloc, Python's own allocator. Start it without PYTHONMALLOC, and with a Python that is not built --without-pymalloc";
}

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* What waits on its type's list of spares has no references, or a link in their place. */
static bool is_alive(const struct object_layout *objects, const uint8_t *object)
{
	uint64_t count = word_at(object + objects->references);

	if (present(objects->shared_references))
		return (uint32_t)count +
			       ((int64_t)word_at(object + objects->shared_references) >> 2) >
		       0;
	/* One that is immortal has a negative count in its lower half, and flags at the top. */
	return (int32_t)count < 0 ? (uint16_t)(count >> 32) == 0 : count && count < MAX_REFERENCES;
}

/* Lists' items and dictionaries' keys are in such blocks too, and give NULL. */
static const struct type *type_in_block(struct counter *counter, const struct run *run,
					const uint8_t *block)
{
	const struct target *target = counter->target;

	for (uint64_t prefix = run->least_prefix; prefix <= run->most_prefix;
	     prefix += PREFIX_STEP) {
		uint64_t offset = counter->padding + prefix;
		const struct type *type;

		if (offset + target->objects->object_size > run->block_size)
			break;
		if (!is_alive(target->objects, block + offset))
			continue;
		type = types_get(&counter->types,
				 word_at(block + offset + target->layout->object_type));
		if (type && type->prefix == prefix)
			return type;
	}
	return NULL;
}

/* A list that has changed since its head was read soon leads out of the run. */
static void mark_free_blocks(struct counter *counter, const struct run *run, const uint8_t *blocks)
{
	bool *is_free = memset(array_reserve(&counter->is_free, run->count), 0, run->count);

	for (int i = 0; i < MAX_FREE_LISTS; i++) {
		for (uint64_t offset = run->free_lists[i] - run->first;
		     offset / run->block_size < run->count && offset % run->block_size == 0 &&
		     !TAKE(is_free[offset / run->block_size], true);)
			offset = word_at(blocks + offset) - run->first;
	}
}

static void count_run(struct counter *counter, const struct run *run)
{
	uint64_t lead = run->first % MEMORY_LINE_SIZE;
	uint64_t size = (run->count - 1) * run->block_size + MIN(run->block_size, MAX_HEAD_SIZE);
	size_t copy_size = roundup(lead + size, MEMORY_LINE_SIZE);
	uint8_t *copy = array_reserve(&counter->copy, copy_size);

	if (!memory_cache_read_lines(&counter->target->memory, copy, copy_size,
				     run->first - lead)) {
		counter->unread += size;
		return;
	}
	mark_free_blocks(counter, run, copy + lead);
	for (uint64_t i = 0; i < run->count; i++) {
		const struct type *type =
			counter->is_free.items[i]
				? NULL
				: type_in_block(counter, run, copy + lead + i * run->block_size);

		if (!type)
			continue;
		while (counter->by_type.count <= type->number)
			array_push(&counter->by_type, (struct tally_row){});
		counter->by_type.items[type->number].count++;
		counter->by_type.items[type->number].size += run->block_size;
	}
}

static void count_span(struct counter *counter, struct span span)
{
	uint64_t alignment = counter->allocator->alignment;
	autoarray run_list runs = {};

	for (uint64_t at = roundup(span.start, alignment); at < span.end; at += alignment) {
		if (out_of_budget(counter->target)) {
			counter->unread += span.end - at;
			return;
		}
		runs.count = 0;
		counter->allocator->list_runs(counter->target, at, alignment, &runs);
		array_each(run, &runs)
			count_run(counter, run);
	}
}

void objects_count(struct target *target, const span_list *memory, struct tally *tally)
{
	cleanup(counter_clear) struct counter counter = {target, .types.target = target};

	tally->refusal = find_allocator(&counter);
	if (tally->refusal)
		return;
	array_each(span, memory)
		count_span(&counter, *span);

	for (size_t i = 0; i < counter.by_type.count; i++)
		if (counter.by_type.items[i].count)
			tally_add(tally, (struct tally_key){"", counter.types.all.items[i]->name},
				  counter.by_type.items[i]);
	tally->losses[HEAP_LOSS_UNREAD] += counter.unread;
	tally->losses[HEAP_LOSS_TYPES] += counter.types.refused;
}
