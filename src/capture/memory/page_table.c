#include "capture/memory/page_table.h"

#include <string.h>
#include <sys/param.h>

/* By so many, chance may give a process more sampled pages than it has blocks. */
#define SPARE_PAGES 16

void page_table_clear(struct page_table *table)
{
	array_free(&table->pages);
	array_free(&table->gone);
	*table = (struct page_table){};
}

/* The index of the first page at or above the address. */
static size_t rank(const page_list *pages, uint64_t address)
{
	return address ? array_count_up_to(pages, address - 1) : 0;
}

static void note_gone(struct page_table *table, const struct page *page)
{
	if (page->since <= table->peak_at)
		array_push(&table->gone, *page);
}

/* Puts pages, which lie in the range and are in order, in place of those that are there. */
static void replace(struct page_table *table, struct page_range range, const page_list *new)
{
	page_list *pages = &table->pages;
	size_t first = rank(pages, range.start), end = MAX(first, rank(pages, range.end));

	for (size_t i = first; i < end; i++)
		note_gone(table, &pages->items[i]);
	array_reserve(pages, new->count);
	memmove(pages->items + first + new->count, pages->items + end,
		(pages->count - end) * sizeof(struct page));
	for (size_t i = 0; i < new->count; i++)
		pages->items[first + i] = new->items[i];
	pages->count += new->count - (end - first);
}

/* The peak is the last moment near the highest, since a forked child copies without growing. */
static void note_size(struct page_table *table, uint64_t bytes, uint64_t time)
{
	table->resident_bytes = bytes;
	table->highest_bytes = MAX(table->highest_bytes, bytes);
	if (table->highest_bytes - bytes > MAX(2 * BLOCK_BYTES, table->highest_bytes / 100))
		return;
	table->peak_bytes = bytes;
	table->peak_at = MAX(time, table->changed_at);
	table->gone.count = 0;
}

/* The first sampled page at or above the address. */
static uint64_t next_sampled(struct page_choice choice, uint64_t address)
{
	uint64_t page = sampled_page(choice, address);

	return page >= address ? page : sampled_page(choice, address + BLOCK_BYTES);
}

#define each_sampled(page, choice, range)                                               \
	for (uint64_t page = next_sampled(choice, (range).start); (page) < (range).end; \
	     (page) = next_sampled(choice, (page) + 1))

static void adopt(struct page_table *table, struct page_range range, origin_id origin)
{
	page_list *pages = &table->pages;

	for (size_t i = rank(pages, range.start); i < rank(pages, range.end); i++)
		if (pages->items[i].origin == NO_ORIGIN)
			pages->items[i].origin = origin;
}

void page_table_touch(struct page_table *table, const struct page_change *change, origin_id origin,
		      uint64_t time)
{
	autoarray page_list new = {};

	each_sampled(address, change->choice, change->to)
		array_push(&new, (struct page){address, time, origin});
	replace(table, change->to, &new);
	if (range_holds(table->last_moved, change->to.start))
		adopt(table, TAKE(table->last_moved, (struct page_range){}), origin);
	table->changed_at = MAX(table->changed_at, time);
	note_size(table, change->resident_bytes, time);
}

/* That of the nearest page in the range, if it is at most a block away. */
static origin_id origin_near(const page_list *pages, struct page_range range, uint64_t address)
{
	size_t above = rank(pages, address);
	uint64_t least = BLOCK_BYTES;
	origin_id origin = NO_ORIGIN;

	for (size_t i = above ? above - 1 : 0; i <= above && i < pages->count; i++) {
		const struct page *page = &pages->items[i];
		uint64_t distance = MAX(page->address, address) - MIN(page->address, address);

		if (range_holds(range, page->address) && distance <= least) {
			least = distance;
			origin = page->origin;
		}
	}
	return origin;
}

/*
 * A page with no neighbour at its old place may be resident or not. It is listed until a check
 * tells, unless that would give the process more than it has.
 */
static page_list pages_after_move(const struct page_table *table, const struct page_change *change,
				  uint64_t time)
{
	struct page_range from = change->from, to = change->to;
	const page_list *pages = &table->pages;
	size_t staying = pages->count - (rank(pages, from.end) - rank(pages, from.start));
	size_t most = change->resident_bytes / BLOCK_BYTES + SPARE_PAGES;
	page_list new = {};

	to.end = MIN(to.end, to.start + (from.end - from.start));
	each_sampled(address, change->choice, to) {
		origin_id origin = origin_near(pages, from, address - to.start + from.start);

		if (origin == NO_ORIGIN && staying + new.count >= most)
			break;
		array_push(&new, (struct page){address, time, origin});
	}
	return new;
}

void page_table_move(struct page_table *table, const struct page_change *change, uint64_t time)
{
	autoarray page_list new = pages_after_move(table, change, time);

	replace(table, change->from, &(page_list){});
	if (change->to.end) {
		replace(table, change->to, &new);
		table->last_moved = change->to;
	}
	table->changed_at = MAX(table->changed_at, time);
	note_size(table, change->resident_bytes, time);
}

void page_table_check(struct page_table *table, const address_list *absent, uint64_t resident_bytes,
		      uint64_t time)
{
	size_t kept = 0;

	array_each(page, &table->pages) {
		if (page->since < time && array_find(absent, &page->address, address_compare))
			note_gone(table, page);
		else
			table->pages.items[kept++] = *page;
	}
	table->pages.count = kept;

	/* Otherwise a record has brought a figure that fits the pages better. */
	if (table->changed_at < time)
		note_size(table, resident_bytes, time);
}

uint64_t page_table_traced_bytes(const struct page_table *table)
{
	uint64_t count = 0;

	array_each(page, &table->pages)
		count += page->origin != NO_ORIGIN;
	return count * BLOCK_BYTES;
}

void page_table_rewind(struct page_table *table)
{
	array_each(page, &table->pages)
		if (page->since <= table->peak_at)
			array_push(&table->gone, *page);
	array_free(&table->pages);
	table->pages = TAKE(table->gone, (page_list){});
	table->resident_bytes = table->peak_bytes;
}

void page_table_forget_peak(struct page_table *table)
{
	array_free(&table->gone);
	table->highest_bytes = table->peak_bytes = table->resident_bytes;
	table->peak_at = MAX(table->peak_at, table->changed_at);
}
