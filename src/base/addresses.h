/* Ranges and lists of addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* The addresses from `start` up to but without `end`. */
struct span {
	uint64_t start, end;
};

static inline bool span_contains(struct span span, uint64_t address)
{
	return address >= span.start && address < span.end;
}

typedef ARRAY(uint64_t) address_list;

/* Sorts the list and drops repeats. */
void address_list_sort(address_list *list);

/* How many addresses of a sorted list are below this one. */
size_t address_list_rank(const address_list *list, uint64_t address);

/* The rest also serves arrays of structs that start with an address. */
int address_compare(const void *a, const void *b);

/* How many items of a sorted array are at or below the address. */
#define array_count_up_to(array, address) \
	count_up_to((array)->items, (array)->count, sizeof(*(array)->items), address)

size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t address);
