#include "base/addresses.h"

int address_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void address_list_sort(address_list *list)
{
	size_t kept = 0;

	array_sort(list, address_compare);
	array_each(address, list)
		if (!kept || *address != list->items[kept - 1])
			list->items[kept++] = *address;
	list->count = kept;
}

size_t address_list_rank(const address_list *list, uint64_t address)
{
	return address ? array_count_up_to(list, address - 1) : 0;
}

size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
