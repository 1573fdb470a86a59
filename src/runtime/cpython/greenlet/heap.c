/*
 * The pimpl of each greenlet that has started points to its thread's main greenlet, so a search of
 * the heap finds them all. That is slow, so a round reads only the pools in which some have been.
 * Each also holds a reference to main, whose count therefore tells when there are others.
 */
#include "runtime/cpython/greenlet/heap.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "proc/resident.h"

#define POOL_SIZE KIB(16) /* as the allocator has them */
#define READ_SIZE KIB(64)
#define MAX_HEAP_SIZE MIB(8192)

/* A search waits so many times its cost: more after each that found nothing new, less for many. */
#define LEAST_PATIENCE 4
#define MOST_PATIENCE 256

struct sweep {
	struct target *target;
	const struct greenlets *greenlets;
	uint64_t *buffer;
	greenlet_list *found;
	address_list pools; /* in which it has found any */
	int64_t references; /* that those hold to main greenlets */
	bool is_full;
};

static void try_pimpl(struct sweep *sweep, uint64_t main_field, const struct greenlet_owner *owner)
{
	const struct greenlet_layout *layout = &sweep->greenlets->memo.layout;
	struct target *target = sweep->target;
	uint64_t pimpl = main_field - layout->main;
	uint64_t object = read_word(target, pimpl + layout->object);

	if (object == owner->main || greenlet_pimpl(target, target->layout, object) != pimpl)
		return;
	array_push(&sweep->pools, main_field - main_field % POOL_SIZE);
	sweep->references += 1 + (read_word(target, pimpl + layout->parent) == owner->main);
	if (!read_word(target, pimpl + layout->stack))
		return;
	if (sweep->found->count < MAX_GREENLETS)
		array_push(sweep->found, (struct greenlet){pimpl, owner});
	else
		sweep->is_full = true;
}

static bool sweep_piece(struct sweep *sweep, uint64_t start, size_t size)
{
	const struct memory_cache *memory = &sweep->target->memory;
	const __typeof__(sweep->greenlets->owners) *owners = &sweep->greenlets->owners;
	uint64_t lowest = owners->items[0].main;
	uint64_t range = owners->items[owners->count - 1].main - lowest;
	const uint64_t *words = sweep->buffer;

	if (out_of_budget(sweep->target) ||
	    memory->read(memory->tid, start, sweep->buffer, size) < 0)
		return false;
	for (size_t i = 0; i < size / WORD; i++) {
		const struct greenlet_owner *owner =
			words[i] - lowest <= range ? array_find(owners, &words[i], address_compare)
						   : NULL;

		if (owner)
			try_pimpl(sweep, start + i * WORD, owner);
	}
	return true;
}

/* A part may have been unmapped meanwhile, or lie beyond the end of malloc()'s heap. */
static void sweep_span(struct sweep *sweep, struct span span)
{
	for (uint64_t start = span.start, end; start < span.end; start = end) {
		end = MIN(span.end, start + READ_SIZE);
		if (!sweep_piece(sweep, start, end - start))
			for (uint64_t page = start; page < end; page += BASE_PAGE_SIZE)
				sweep_piece(sweep, page, BASE_PAGE_SIZE);
	}
}

static void begin_sweep(struct sweep *sweep)
{
	struct target *target = sweep->target;

	memory_cache_refresh(&target->memory);
	sweep->found->count = sweep->pools.count = 0;
	sweep->references = 0;
	array_each(owner, &sweep->greenlets->owners) {
		uint64_t pimpl = greenlet_pimpl(target, target->layout, owner->main);

		array_push(sweep->found, (struct greenlet){pimpl, owner});
	}
}

/* Those to main greenlets, but for the ones that their threads' states hold. */
static int64_t count_references(struct target *target)
{
	int64_t count = 0;

	memory_cache_refresh(&target->memory);
	array_each(owner, &target->greenlets->owners)
		count += object_references(target, owner->main) - 1 -
			 (greenlet_state_at(target, owner->state).current == owner->main);
	return count;
}

/* Returns how many references to main greenlets are not those of the greenlets that it found. */
static int64_t sweep_pools(struct sweep *sweep, struct greenlets *greenlets)
{
	int64_t before = count_references(sweep->target), after;

	begin_sweep(sweep);
	array_each(pool, &greenlets->pools) {
		size_t count = sweep->pools.count;

		sweep_span(sweep, (struct span){pool->address, pool->address + POOL_SIZE});
		pool->is_used |= sweep->pools.count > count;
	}
	after = count_references(sweep->target);
	return MIN(before, after) - sweep->references;
}

/* Replaces the pools by those that are in use, or lately were. Returns how many are new. */
static size_t search_heap(struct sweep *sweep, struct greenlets *greenlets)
{
	uint64_t started = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	autoarray span_list spans = {};
	size_t news = 0;

	sweep->is_full |=
		resident_spans(sweep->target->memory.tid, MAX_HEAP_SIZE, &spans) == -E2BIG;
	begin_sweep(sweep);
	array_each(span, &spans)
		sweep_span(sweep, *span);

	array_each(address, &sweep->pools)
		news += !array_find(&greenlets->pools, address, address_compare);
	array_each(pool, &greenlets->pools)
		if (pool->is_used)
			array_push(&sweep->pools, pool->address);
	address_list_sort(&sweep->pools);
	greenlets->pools.count = 0;
	array_each(address, &sweep->pools)
		array_push(&greenlets->pools, (struct greenlet_pool){*address, false});
	greenlets->memo.heap_search = effort_since(started);
	return news;
}

static bool is_search_due(const struct greenlet_memo *memo, int64_t missing)
{
	return effort_is_due(&memo->heap_search,
			     missing > 0 ? MAX(memo->patience / missing, LEAST_PATIENCE)
					 : MOST_PATIENCE);
}

void greenlets_find(struct target *target, greenlet_list *found, struct suspended_list *list)
{
	struct greenlets *greenlets = target->greenlets;
	struct greenlet_memo *memo = &greenlets->memo;
	autofree uint64_t *buffer = xmalloc(READ_SIZE);
	struct sweep sweep = {target, greenlets, buffer, .found = found};
	int64_t others = sweep_pools(&sweep, greenlets), missing = others - memo->other_references;

	if (others > 0 && is_search_due(memo, missing)) {
		size_t news = search_heap(&sweep, greenlets);

		list->greenlets.unread += TAKE(memo->rounds_behind, 0) ? news : 0;
		memo->patience = news ? LEAST_PATIENCE
				      : MIN(2 * MAX(memo->patience, LEAST_PATIENCE), MOST_PATIENCE);
		memo->other_references = sweep_pools(&sweep, greenlets);
	} else {
		memo->rounds_behind += missing > 0;
		memo->other_references = MIN(others, memo->other_references);
	}
	list->greenlets.incomplete |= sweep.is_full;
	array_free(&sweep.pools);
}
