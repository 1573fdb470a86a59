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

/* How many addresses of a sorted list lie below this one. */
size_t address_list_rank(const address_list *list, uint64_t address);

/* For sorting and searching. Also for structs that start with an address. */
int address_compare(const void *a, const void *b);
