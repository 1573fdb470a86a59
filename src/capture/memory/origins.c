#include "capture/memory/origins.h"

#include "profile/rewrite.h"

#define MAX_ORIGINS (1 << 20)

struct source {
	const struct batch *batch;
	/* By old number: 0 until it is needed, and then the new one plus 1. */
	uint32_t *frames, *stacks, *labels;
};

struct origin_copier {
	const struct origins *origins;
	struct source sources[2]; /* by `is_kept` */
	struct batch *to;
	struct interner symbol_sources; /* numbered like those of `to` */
};

void origins_clear(struct origins *origins)
{
	interner_clear(&origins->all);
	batch_free(TAKE_PTR(origins->kept));
}

bool origins_are_full(const struct origins *origins)
{
	return interner_count(&origins->all) >= MAX_ORIGINS;
}

origin_id origins_add(struct origins *origins, stack_id stack, labels_id labels, loss_set losses)
{
	struct origin origin = {stack, labels, losses, .is_kept = false};

	return interner_add(&origins->all, &origin, sizeof(origin));
}

static struct source source_of(const struct batch *batch)
{
	if (!batch)
		return (struct source){};
	return (struct source){
		.batch = batch,
		.frames = xcalloc(profile_frame_count(batch->profile), sizeof(uint32_t)),
		.stacks = xcalloc(profile_stack_count(batch->profile), sizeof(uint32_t)),
		.labels = xcalloc(profile_labels_count(batch->profile), sizeof(uint32_t)),
	};
}

struct origin_copier *origin_copier_new(const struct origins *origins, const struct batch *current,
					struct batch *to)
{
	struct origin_copier *copier = xnew(struct origin_copier);

	*copier = (struct origin_copier){
		origins, {source_of(current), source_of(origins->kept)}, .to = to};
	return copier;
}

void origin_copier_free(struct origin_copier *copier)
{
	for (size_t i = 0; i < ARRAY_SIZE(copier->sources); i++) {
		free(copier->sources[i].frames);
		free(copier->sources[i].stacks);
		free(copier->sources[i].labels);
	}
	interner_clear(&copier->symbol_sources);
	free(copier);
}

static string_id copy_string(const struct origin_copier *copier, const struct source *from,
			     string_id id)
{
	return profile_add_string(copier->to->profile, profile_string(from->batch->profile, id));
}

/* Both batches may have the same one. */
static uint32_t copy_symbol_source(struct origin_copier *copier, struct symbol_source *symbols)
{
	uint32_t index = interner_add(&copier->symbol_sources, &symbols, sizeof(symbols));

	return index < copier->to->sources.count ? index + 1
						 : batch_add_source(copier->to, symbols);
}

static frame_id copy_frame(struct origin_copier *copier, const struct source *from, frame_id id)
{
	struct frame frame = *profile_frame(from->batch->profile, id);
	struct mapping mapping = *profile_mapping(from->batch->profile, frame.mapping);

	mapping.path = copy_string(copier, from, mapping.path);
	mapping.build_id = copy_string(copier, from, mapping.build_id);
	if (mapping.source)
		mapping.source =
			copy_symbol_source(copier, from->batch->sources.items[mapping.source - 1]);
	frame.mapping = profile_add_mapping(copier->to->profile, &mapping);
	frame.name = copy_string(copier, from, frame.name);
	frame.file = copy_string(copier, from, frame.file);
	return profile_add_frame(copier->to->profile, &frame);
}

static stack_id copy_stack(struct origin_copier *copier, const struct source *from, stack_id id)
{
	struct stack stack = profile_stack(from->batch->profile, id);
	autoarray frame_list frames = {};

	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t *copy = &from->frames[stack.frames[i]];

		*copy = *copy ?: copy_frame(copier, from, stack.frames[i]) + 1;
		array_push(&frames, *copy - 1);
	}
	return profile_add_stack(copier->to->profile, (struct stack){frames.items, frames.count});
}

static labels_id copy_labels(struct origin_copier *copier, const struct source *from, labels_id id)
{
	struct labels labels = profile_labels(from->batch->profile, id);
	struct label_pair pairs[MAX_LABELS];

	for (size_t i = 0; i < labels.count; i++) {
		pairs[i] = labels.items[i];
		pairs[i].key = copy_string(copier, from, pairs[i].key);
		pairs[i].text = copy_string(copier, from, pairs[i].text);
	}
	return profile_add_labels(copier->to->profile, &(struct labels){pairs, labels.count});
}

struct origin origin_copy(struct origin_copier *copier, origin_id id)
{
	const struct origin *origin = interner_get(&copier->origins->all, id, NULL);
	const struct source *from = &copier->sources[origin->is_kept];
	uint32_t *stack = &from->stacks[origin->stack], *labels = &from->labels[origin->labels];

	*stack = *stack ?: copy_stack(copier, from, origin->stack) + 1;
	*labels = *labels ?: copy_labels(copier, from, origin->labels) + 1;
	return (struct origin){*stack - 1, *labels - 1, origin->losses, .is_kept = true};
}

origin_id origins_keep(struct origins *origins, struct origin_copier *copier, origin_id id)
{
	struct origin origin;

	if (id == NO_ORIGIN)
		return id;
	origin = origin_copy(copier, id);
	return interner_add(&origins->all, &origin, sizeof(origin));
}
