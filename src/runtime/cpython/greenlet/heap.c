/*
 * The pimpl of each greenlet that has started points to its thread's main greenlet, so a search of
 * the heap finds them all. That is slow, so a round reads only the pools in which some have been.
 * Each also holds a reference to main, whose count therefore tells when there are others.
 */
#include "runtime/cpython/greenlet/heap.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/units.h"
#include "proc/proc.h"
#include "proc/resident.h"

#define POOL_SIZE KIB(16) /* as the allocator has them */
#define READ_SIZE KIB(64)
#define MAX_HEAP_SIZE MIB(8192)
#define MAX_POOLS MAX_GREENLETS

/* New pools mostly come from the arenas of the known ones, or from where the memory grows. */
#define NEAR_DISTANCE MIB(4)
#define NEAR_GAIN 4 /* how many times cheaper a search there must be than one of all */

/* A search waits so many times its cost: more after each that found nothing new, less for many. */
#define LEAST_PATIENCE 4
#define MOST_PATIENCE 256

#define SLOT_KEPT_NS (5 * NS_PER_S)

struct sweep {
	struct target *target;
	const struct greenlets *greenlets;
	uint64_t *buffer;
	greenlet_list *found;
	address_list pools; /* in which it has found any */
	int64_t references; /* that those hold to main greenlets */
	bool is_full;
};

/* Within one pass over the memory they come in order. */
static void add_pool(struct sweep *sweep, uint64_t address)
{
	address_list *pools = &sweep->pools;

	if (pools->count && pools->items[pools->count - 1] == address)
		return;
	if (pools->count < MAX_POOLS)
		array_push(pools, address);
	else
		sweep->is_full = true;
}

static void try_pimpl(struct sweep *sweep, uint64_t main_field, const struct greenlet_owner *owner)
{
	const struct greenlet_layout *layout = &sweep->greenlets->memo.layout;
	struct target *target = sweep->target;
	uint64_t pimpl = main_field - layout->main;
	uint64_t object = read_word(target, pimpl + layout->object);

	if (object == owner->main || greenlet_pimpl(target, target->layout, object) != pimpl)
		return;
	add_pool(sweep, main_field - main_field % POOL_SIZE);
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
	const __typeof__(sweep->greenlets->owners) *owners = &sweep->greenlets->owners;
	uint64_t lowest = owners->items[0].main;
	uint64_t range = owners->items[owners->count - 1].main - lowest;
	const uint64_t *words = sweep->buffer;

	if (out_of_budget(sweep->target) ||
	    memory_cache_copy(&sweep->target->memory, start, sweep->buffer, size) < 0)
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

/* The parts of a span that are near a known pool. */
static void sweep_near_pools(struct sweep *sweep, struct span span)
{
	const __typeof__(sweep->greenlets->pools) *pools = &sweep->greenlets->pools;

	for (size_t i = array_count_up_to(pools, span.start - MIN(span.start, NEAR_DISTANCE));
	     i < pools->count && span.start < span.end; i++) {
		uint64_t pool = pools->items[i].address;
		struct span part = {MAX(span.start, pool - MIN(pool, NEAR_DISTANCE)),
				    MIN(span.end, pool + NEAR_DISTANCE)};

		if (part.start >= span.end)
			break;
		sweep_span(sweep, part);
		span.start = part.end;
	}
}

/* Those, and its two ends. */
static void sweep_near(struct sweep *sweep, struct span span)
{
	uint64_t margin = MIN(NEAR_DISTANCE, span.end - span.start);
	struct span middle = {span.start + margin, MAX(span.start + margin, span.end - margin)};

	sweep_span(sweep, (struct span){span.start, middle.start});
	sweep_near_pools(sweep, middle);
	sweep_span(sweep, (struct span){middle.end, span.end});
}

/* Replaces the pools by those that are in use, or lately were. Returns whether any is new. */
static bool search(struct sweep *sweep, struct greenlets *greenlets,
		   void (*sweep_one)(struct sweep *, struct span), struct effort *effort)
{
	uint64_t started = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct target *target = sweep->target;
	autoclose int file = proc_open(target->memory.tid, "mem", O_RDONLY);
	autoarray span_list spans = {};
	bool has_failed = resident_spans(target->memory.tid, MAX_HEAP_SIZE, &spans) < 0;
	bool has_news = false;

	begin_sweep(sweep);
	/* A process that has ended has lost nothing. */
	greenlets->memo.is_partial = has_failed && sweep->found->items[0].pimpl;
	/* Or a forked worker would have to copy every page that it still shares. */
	target->memory.file = file;
	array_each(span, &spans)
		sweep_one(sweep, *span);
	target->memory.file = -1;
	greenlets->memo.is_partial |= sweep->is_full;

	array_each(address, &sweep->pools)
		has_news |= !array_find(&greenlets->pools, address, address_compare);
	array_each(pool, &greenlets->pools)
		if (pool->is_used && sweep->pools.count < MAX_POOLS)
			array_push(&sweep->pools, pool->address);
	address_list_sort(&sweep->pools);
	greenlets->pools.count = 0;
	array_each(address, &sweep->pools)
		array_push(&greenlets->pools, (struct greenlet_pool){*address, false});
	*effort = effort_since(started);
	return has_news;
}

static bool is_due(const struct greenlet_memo *memo, const struct effort *effort, int64_t others)
{
	int64_t missing = others - memo->other_references;

	return effort_is_due(effort, missing > 0 ? MAX(memo->patience / missing, LEAST_PATIENCE)
						 : MOST_PATIENCE);
}

/*
 * What a search leaves unexplained is taken for the program's own references, but no more than were
 * there before it: greenlets that have started behind it are still missing.
 */
static int64_t search_heap(struct sweep *sweep, struct greenlets *greenlets, int64_t others)
{
	struct greenlet_memo *memo = &greenlets->memo;
	int64_t before = others + sweep->references;
	bool has_news = search(sweep, greenlets, sweep_span, &memo->heap_search);

	memo->patience = has_news ? LEAST_PATIENCE
				  : MIN(2 * MAX(memo->patience, LEAST_PATIENCE), MOST_PATIENCE);
	others = sweep_pools(sweep, greenlets);
	memo->other_references = MAX(memo->other_references, before - sweep->references);
	return others;
}

/*
 * Between the sweep and its reading a greenlet may end, and is then left out. So that brief ones
 * lose nothing by that, those that start meanwhile must be read, mostly in the places of others.
 */
static void add_vacant_slots(struct greenlets *greenlets, greenlet_list *found)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	__typeof__(greenlets->slots) *slots = &greenlets->slots;
	autoarray address_list taken = {};
	size_t kept = 0, count = found->count, mains = greenlets->owners.count;

	array_each(greenlet, found)
		array_push(&taken, greenlet->pimpl);
	address_list_sort(&taken);
	array_each(slot, slots) {
		const struct greenlet_owner *owner =
			array_find(&greenlets->owners, &slot->main, address_compare);

		if (!owner || now - slot->used_at > SLOT_KEPT_NS || found->count >= MAX_GREENLETS ||
		    array_find(&taken, &slot->pimpl, address_compare))
			continue;
		array_push(found, (struct greenlet){slot->pimpl, owner});
		slots->items[kept++] = *slot;
	}
	slots->count = kept;
	for (const struct greenlet *each = found->items; each < found->items + count; each++)
		array_push(slots, (struct greenlet_slot){each->pimpl, each->owner->main, now});
	array_sort(slots, address_compare);

	/* Were the vacant ones read last, a greenlet and its successor would often both be seen. */
	qsort(found->items + mains, found->count - mains, sizeof(*found->items), address_compare);
}

void greenlets_find(struct target *target, greenlet_list *found, struct suspended_list *list)
{
	struct greenlets *greenlets = target->greenlets;
	struct greenlet_memo *memo = &greenlets->memo;
	autofree uint64_t *buffer = xmalloc(READ_SIZE);
	struct sweep sweep = {target, greenlets, buffer, .found = found};
	int64_t others = sweep_pools(&sweep, greenlets);

	if (others > memo->other_references &&
	    memo->near_search.cost < memo->heap_search.cost / NEAR_GAIN &&
	    is_due(memo, &memo->near_search, others)) {
		search(&sweep, greenlets, sweep_near, &memo->near_search);
		others = sweep_pools(&sweep, greenlets);
	}
	if (others > 0 && (list->may_search || !memo->heap_search.ended_at) &&
	    is_due(memo, &memo->heap_search, others)) {
		others = search_heap(&sweep, greenlets, others);
		list->search_ns = memo->heap_search.cost;
		list->searched_at = memo->heap_search.ended_at;
	}
	add_vacant_slots(greenlets, found);

	/* One whose parent is main holds two, so this errs on the high side. */
	memo->other_references = MIN(others, memo->other_references);
	list->greenlets.unread += MIN(others - memo->other_references, MAX_GREENLETS);
	list->greenlets.incomplete |= sweep.is_full || memo->is_partial;
	array_free(&sweep.pools);
}
