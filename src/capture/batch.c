#include "capture/batch.h"

struct batch *batch_new(uint64_t number, const struct profile_info *info)
{
	struct batch *batch = xnew(struct batch);

	batch->number = number;
	batch->profile = profile_new(info);
	return batch;
}

/* NOLINTNEXTLINE(misc-no-recursion): a level has no level of its own */
void batch_free(struct batch *batch)
{
	if (!batch)
		return;
	array_each(source, &batch->sources)
		symbol_source_unref(*source);
	array_free(&batch->sources);
	timeline_unref(batch->timeline);
	batch_free(batch->memory);
	profile_free(batch->profile);
	free(batch);
}

void batch_keep_times(struct batch *batch, uint64_t boot_ns)
{
	batch->timeline = timeline_new();
	batch->boot_ns = boot_ns;
	profile_set_timeline(batch->profile, batch->timeline, NULL, 0);
}

uint32_t batch_add_source(struct batch *batch, struct symbol_source *source)
{
	if (!source)
		return 0;
	array_push(&batch->sources, symbol_source_ref(source));
	return (uint32_t)batch->sources.count;
}

struct profile *batch_finish(const struct batch *batch, struct symbolizer *symbolizer,
			     const struct frame_filter *filter)
{
	return symbolize(symbolizer, batch->profile, batch->sources.items, filter);
}
