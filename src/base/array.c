#include "base/array.h"

#include <sys/param.h>

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(MAX(needed, 8), *capacity * 2);
	return xreallocarray(items, *capacity, item_size);
}
