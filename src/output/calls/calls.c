#include "output/calls/calls.h"

#include <string.h>

void calls_clear(struct calls *calls)
{
	array_free(&calls->items);
	array_free(&calls->spans);
	interner_clear(&calls->texts);
}

bool call_query_is_empty(const struct call_query *query)
{
	return !query->pattern && !query->blocking_ns;
}

const char *calls_keep_text(struct calls *calls, const char *text)
{
	return interner_get(&calls->texts, interner_add(&calls->texts, text, strlen(text)), NULL);
}

struct sweep {
	const struct calls *calls;
	void (*visit)(void *context, size_t span, uint64_t place, struct moment moment);
	void *context;

	size_t next; /* the first span that hasn't begun */
	uint32_t track;
	uint64_t place;
	ARRAY(size_t) open;
};

static void sweep_moment(void *context, struct moment moment)
{
	struct sweep *sweep = context;
	const struct call_span *spans = sweep->calls->spans.items;
	uint64_t place = sweep->place++;
	size_t kept = 0;

	while (sweep->next < sweep->calls->spans.count &&
	       spans[sweep->next].track == sweep->track && spans[sweep->next].first == place)
		array_push(&sweep->open, sweep->next++);
	array_each(span, &sweep->open) {
		sweep->visit(sweep->context, *span, place, moment);
		if (spans[*span].end > place + 1)
			sweep->open.items[kept++] = *span;
	}
	sweep->open.count = kept;
}

int calls_read(const struct calls *calls, const struct timeline *timeline,
	       void (*visit)(void *context, size_t span, uint64_t place, struct moment moment),
	       void *context)
{
	struct sweep sweep = {calls, visit, .context = context};
	int r = 0;

	for (; r == 0 && sweep.track < timeline_track_count(timeline); sweep.track++) {
		sweep.place = 0;
		if (sweep.next < calls->spans.count &&
		    calls->spans.items[sweep.next].track == sweep.track)
			r = timeline_read(timeline, sweep.track, sweep_moment, &sweep);
	}
	array_free(&sweep.open);
	return r;
}
