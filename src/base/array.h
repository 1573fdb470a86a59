/* Typed arrays that grow. A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* For a local array that frees its items when it leaves its scope. */
#define autoarray cleanup(freep)

#define array_each(item, array)                                  \
	for (__typeof__(&*(array)->items) item = (array)->items; \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

/* Makes room for `more` items beyond those in use. */
#define array_reserve(array, more)                                                                \
	((array)->items = array_room((array)->items, &(array)->capacity, (array)->count + (more), \
				     sizeof(*(array)->items)))

/* Appends a value, which must not be read from the array itself. */
#define array_push(array, ...) \
	(array_reserve(array, 1), (void)((array)->items[(array)->count++] = (__VA_ARGS__)))

#define array_sort(array, compare)                                                                \
	((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), compare) \
			: (void)0)

/* In an array that is sorted by the same function: an item that equals the key, or NULL. */
#define array_find(array, key, compare)                                                           \
	((array)->count                                                                           \
		 ? bsearch(key, (array)->items, (array)->count, sizeof(*(array)->items), compare) \
		 : NULL)

/* Gives back the room that isn't in use. */
#define array_shrink(array)                                                                   \
	((array)->items =                                                                     \
		 xreallocarray((array)->items, (array)->count ?: 1, sizeof(*(array)->items)), \
	 (void)((array)->capacity = (array)->count))

#define array_free(array)                             \
	(free((array)->items), (array)->items = NULL, \
	 (void)((array)->count = (array)->capacity = 0))

/* For an array of pointers that owns what they point to. */
#define array_free_deep(array)            \
	do {                              \
		array_each(owned_, array) \
			free(*owned_);    \
		array_free(array);        \
	} while (0)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
	__attribute__((returns_nonnull));

static inline void *array_room(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	return items && needed <= *capacity ? items
					    : array_grow(items, capacity, needed, item_size);
}
