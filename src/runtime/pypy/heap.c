#include "runtime/pypy/heap.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/units.h"
#include "runtime/code.h"
#include "runtime/threading.h"

#define MAX_ENTRIES (UINT64_C(1) << 21)
#define MAX_ENTRY_BYTES 32
#define MAX_KEY_LENGTH 32
#define UTF8_BYTES 4

/* Past 80 attributes an instance gets a dictionary, but its slots stay in the map. */
#define MAX_MAP_LINKS 1024

struct heap *heap_new(struct pypy_process *process, pid_t tid, uint64_t budget)
{
	struct heap *heap = xnew(struct heap);

	heap->process = process;
	memory_cache_init(&heap->memory, tid, budget);
	return heap;
}

uint64_t heap_word(struct heap *heap, uint64_t address)
{
	uint64_t word;

	memory_cache_read(&heap->memory, &word, sizeof(word), address);
	return word;
}

static uint32_t type_id(struct heap *heap, uint64_t object)
{
	return object ? (uint32_t)heap_word(heap, object) : 0;
}

uint64_t heap_object(struct heap *heap, uint64_t object)
{
	return type_id(heap, object) == RPYTHON_MOVED ? heap_word(heap, object + WORD) : object;
}

uint64_t heap_reference(struct heap *heap, uint64_t address)
{
	return heap_object(heap, heap_word(heap, address));
}

enum heap_type heap_type(struct heap *heap, uint64_t object)
{
	uint32_t id = type_id(heap, object);

	for (enum heap_type type = 0; type < TYPE_COUNT; type++)
		if (heap->process->layout.types[type] == id)
			return type;
	return TYPE_OTHER;
}

static uint64_t field_at(const struct heap *heap, uint64_t object, enum heap_field field)
{
	return object + heap->process->layout.fields[field];
}

uint64_t heap_get(struct heap *heap, uint64_t object, enum heap_type type, enum heap_field field)
{
	return heap_type(heap, object) == type ? heap_reference(heap, field_at(heap, object, field))
					       : 0;
}

/* All of an array's items. Arrays are of many types, so the collector's table is asked. */
static struct entries array_entries(struct heap *heap, uint64_t array)
{
	const struct pypy_process *process = heap->process;
	uint64_t type = process->bias + process->layout.table + type_id(heap, array);
	struct entries entries = {.first = array + RPYTHON_ARRAY_ITEMS};

	if (!array || !(heap_word(heap, type) & RPYTHON_TYPE_IS_ARRAY))
		return (struct entries){};
	entries.size = heap_word(heap, type + RPYTHON_TYPE_ITEM_SIZE);
	entries.count = heap_word(heap, array + RPYTHON_ARRAY_LENGTH);
	return entries.size >= WORD && entries.size <= MAX_ENTRY_BYTES ? entries
								       : (struct entries){};
}

/* Where the item is, or 0. */
static uint64_t item_at(struct heap *heap, uint64_t array, uint64_t index)
{
	struct entries entries = array_entries(heap, array);

	return entries.size == WORD && index < entries.count ? entries.first + index * WORD : 0;
}

uint64_t heap_item(struct heap *heap, uint64_t array, uint64_t index)
{
	uint64_t at = item_at(heap, array, index);

	return at ? heap_reference(heap, at) : 0;
}

/* The used part of the array that a list or a dictionary has. What makes no sense is a failure. */
static struct entries used_entries(struct heap *heap, uint64_t owner, uint16_t used, uint16_t array)
{
	struct entries entries;
	uint64_t count;

	if (!owner)
		return (struct entries){};
	count = heap_word(heap, owner + used);
	entries = array_entries(heap, heap_reference(heap, owner + array));
	if (count > MIN(entries.count, MAX_ENTRIES)) {
		heap->memory.failures++;
		count = 0;
	}
	entries.count = count;
	return entries;
}

struct entries heap_table(struct heap *heap, uint64_t table)
{
	return used_entries(heap, table, RPYTHON_DICT_USED, RPYTHON_DICT_ENTRIES);
}

struct entries heap_entries(struct heap *heap, uint64_t object)
{
	enum heap_type type = heap_type(heap, object);

	if (type == TYPE_LIST)
		return used_entries(heap, heap_get(heap, object, type, LIST_STORAGE),
				    RPYTHON_LIST_LENGTH, RPYTHON_LIST_ARRAY);
	if (type == TYPE_SET)
		return heap_table(heap, heap_get(heap, object, type, SET_STORAGE));
	if (type == TYPE_DICT || type == TYPE_MODULE_DICT)
		return heap_table(heap, heap_get(heap, object, type, DICT_STORAGE));
	return (struct entries){};
}

/* The RPython string that has the object's text, or 0. */
static uint64_t string_of(struct heap *heap, uint64_t object)
{
	enum heap_type type = heap_type(heap, object);

	if (type == TYPE_TEXT || type == TYPE_BYTES)
		object = heap_get(heap, object, type, type == TYPE_TEXT ? TEXT_UTF8 : BYTES_VALUE);
	return heap_type(heap, object) == TYPE_STRING ? object : 0;
}

static bool is_text(struct heap *heap, uint64_t object, const char *text)
{
	uint64_t string = string_of(heap, object);
	size_t length = strlen(text);
	char bytes[MAX_KEY_LENGTH];

	return string && length <= sizeof(bytes) &&
	       heap_word(heap, string + RPYTHON_STRING_LENGTH) == length &&
	       memory_cache_read(&heap->memory, bytes, length, string + RPYTHON_STRING_BYTES) &&
	       memcmp(bytes, text, length) == 0;
}

char *heap_text(struct heap *heap, uint64_t object)
{
	uint64_t string = string_of(heap, object), size, end = 0;
	uint8_t bytes[MAX_NAME_LENGTH * UTF8_BYTES];

	if (!string)
		return NULL;
	size = heap_word(heap, string + RPYTHON_STRING_LENGTH);
	size = MIN(size, sizeof(bytes));
	if (!memory_cache_read(&heap->memory, bytes, size, string + RPYTHON_STRING_BYTES))
		return NULL;
	for (size_t characters = 0; end < size; end++)
		if ((bytes[end] & 0xc0) != 0x80 && characters++ == MAX_NAME_LENGTH)
			break;
	return python_text(cursor_of(bytes, end), 0);
}

uint64_t heap_number(struct heap *heap, uint64_t object)
{
	return heap_type(heap, object) == TYPE_INT
		       ? heap_word(heap, field_at(heap, object, INT_VALUE))
		       : 0;
}

/* Further keys share the last, which makes them slow to find. */
static uint32_t *hint_for(struct heap *heap, const char *key)
{
	uint32_t hash = XXH32(key, strlen(key), 0);
	struct place_hint *hint = heap->process->hints;

	while (hint->key_hash && hint->key_hash != hash &&
	       hint < &heap->process->hints[MAX_PLACE_HINTS - 1])
		hint++;
	hint->key_hash = hash;
	return &hint->index;
}

/* PyPy seeds its hashes anew in each process, so the entries are gone through. */
static uint64_t dict_get(struct heap *heap, uint64_t dict, const char *key)
{
	struct entries entries = heap_entries(heap, dict);
	uint32_t *hint = hint_for(heap, key);

	for (uint64_t i = 0; i < entries.count && heap->memory.budget; i++) {
		uint64_t index = (*hint + i) % entries.count, value;
		uint64_t entry = entries.first + index * entries.size;

		if (!is_text(heap, heap_reference(heap, entry), key))
			continue;
		*hint = index;
		value = heap_reference(heap, entry + WORD);
		return heap_get(heap, value, TYPE_CELL, CELL_VALUE) ?: value;
	}
	return 0;
}

/* A module's class may have been replaced, so only its dictionary's is checked. */
static uint64_t module_get(struct heap *heap, uint64_t module, const char *name)
{
	return module ? dict_get(heap, heap_reference(heap, field_at(heap, module, MODULE_DICT)),
				 name)
		      : 0;
}

uint64_t heap_global(struct heap *heap, const char *module, const char *name)
{
	const struct pypy_process *process = heap->process;
	uint64_t modules = module_get(heap, process->bias + process->layout.sys, "modules");

	return module_get(heap, dict_get(heap, modules, module), name);
}

/* Goes back through the map, from the newest attribute. */
static struct map_memo search_map(struct heap *heap, uint64_t map, const char *name)
{
	struct map_memo memo = {map, .name = name};
	uint64_t link = map;
	enum heap_type type = heap_type(heap, link);

	for (int i = 0; i < MAX_MAP_LINKS && (type == TYPE_ATTRIBUTE || type == TYPE_UNBOXED);
	     i++) {
		uint64_t index = heap_word(heap, field_at(heap, link, ATTRIBUTE_INDEX));

		memo.value_count = MAX(memo.value_count, index + 1);
		if (!memo.link && is_text(heap, heap_get(heap, link, type, ATTRIBUTE_NAME), name)) {
			memo.link = link;
			memo.index = index;
		}
		link = heap_get(heap, link, type, ATTRIBUTE_BACK);
		type = heap_type(heap, link);
	}
	memo.is_devolved = type == TYPE_DEVOLVED;
	return memo;
}

/* A map never changes, but a young one moves. So only what was found, and is still there, stays. */
static struct map_memo find_in_map(struct heap *heap, uint64_t map, const char *name)
{
	struct map_memo *memo = &heap->memos[(map / WORD + (uintptr_t)name) % MAP_MEMOS];

	if (memo->map != map || memo->name != name || !memo->link ||
	    !is_text(heap, heap_reference(heap, field_at(heap, memo->link, ATTRIBUTE_NAME)), name))
		*memo = search_map(heap, map, name);
	return *memo;
}

/* For an unboxed attribute this is the array that has the object's numbers. */
static uint64_t stored_value(struct heap *heap, uint64_t object, const struct map_memo *memo)
{
	uint64_t first = field_at(heap, object, INSTANCE_FIRST);
	uint64_t last = (field_at(heap, object, INSTANCE_MAP) - first) / WORD - 1;

	if (!memo->link)
		return 0;
	if (heap_type(heap, object) == TYPE_ATTRIBUTES)
		return heap_item(heap, heap_get(heap, object, TYPE_ATTRIBUTES, ATTRIBUTES_STORAGE),
				 memo->index);
	if (memo->index < last || memo->value_count <= last + 1)
		return heap_reference(heap, first + memo->index * WORD);
	return heap_item(heap, heap_reference(heap, first + last * WORD), memo->index - last);
}

/* Returns the object, or 0 and sets `number` if it is unboxed. */
static uint64_t read_attribute(struct heap *heap, uint64_t object, const char *name,
			       uint64_t *number)
{
	struct map_memo memo;
	uint64_t map, at;

	object = heap_get(heap, object, TYPE_DICT, DICT_STORAGE) ?: object;
	map = heap_get(heap, object, TYPE_INSTANCE, INSTANCE_MAP)
		      ?: heap_get(heap, object, TYPE_ATTRIBUTES, ATTRIBUTES_MAP);
	if (!map)
		return 0;
	memo = find_in_map(heap, map, name);
	if (memo.is_devolved) {
		memo = find_in_map(heap, map, "dict");
		return dict_get(heap, stored_value(heap, object, &memo), name);
	}
	if (heap_type(heap, memo.link) != TYPE_UNBOXED)
		return stored_value(heap, object, &memo);
	at = item_at(heap, stored_value(heap, object, &memo),
		     heap_word(heap, field_at(heap, memo.link, UNBOXED_INDEX)));
	*number = at ? heap_word(heap, at) : 0;
	return 0;
}

uint64_t heap_attribute(struct heap *heap, uint64_t object, const char *name)
{
	uint64_t number;

	return read_attribute(heap, object, name, &number);
}

uint64_t heap_number_attribute(struct heap *heap, uint64_t object, const char *name)
{
	uint64_t number = 0;

	return heap_number(heap, read_attribute(heap, object, name, &number)) ?: number;
}
