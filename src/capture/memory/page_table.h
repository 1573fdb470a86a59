/* One process's sampled pages: those that are resident, and those that were at its peak. */
#pragma once

#include "base/addresses.h"
#include "records.h"

/* Where a page was first touched: see origins.h. */
typedef uint32_t origin_id;

#define NO_ORIGIN UINT32_MAX

struct page {
	uint64_t address; /* first, for array_count_up_to() */
	uint64_t since;
	origin_id origin;
};

typedef ARRAY(struct page) page_list;

/* A zeroed one is empty. Times are on CLOCK_MONOTONIC. */
struct page_table {
	page_list pages;	      /* by address */
	uint64_t resident_bytes;      /* the kernel's figure, as last heard */
	uint64_t changed_at;	      /* by the last record */
	struct page_range last_moved; /* where to */

	uint64_t highest_bytes, peak_bytes, peak_at;
	page_list gone; /* since the peak */
};

void page_table_clear(struct page_table *table);

/* Takes in a RECORD_TOUCH. It also gives its origin to the pages that a move has left without. */
void page_table_touch(struct page_table *table, const struct page_change *change, origin_id origin,
		      uint64_t time);

/* Takes in a RECORD_MOVE. A new place has other sampled pages, which get the old ones' origins. */
void page_table_move(struct page_table *table, const struct page_change *change, uint64_t time);

/* Takes in a look at the process that began at `time`. The absent pages are in order. */
void page_table_check(struct page_table *table, const address_list *absent, uint64_t resident_bytes,
		      uint64_t time);

/* What the pages that have an origin stand for. */
uint64_t page_table_traced_bytes(const struct page_table *table);

/* For a process that has ended: puts it back as it was at its peak, in no order. */
void page_table_rewind(struct page_table *table);

/* The next peak is the highest from now on. */
void page_table_forget_peak(struct page_table *table);
