#include "profile/rewrite.h"

#define BATCH 64 /* samples that are added together */

/* The frames that replace one frame, as a part of a list that all of them share. */
struct replacement {
	size_t start, end;
	bool known;
};

struct copier {
	const struct rewrite *rewrite;
	struct replacement *replacements; /* by frame */
	frame_list shared;
	frame_list stack; /* the one at hand */

	/* By old number: the new one plus 1, or 0 until it is known. */
	struct renumbering numbers;
	uint32_t *labels;

	/* Samples that wait to be added, and where each wants its new index. */
	struct sample waiting[BATCH];
	uint32_t *destinations[BATCH];
	size_t waiting_count;
};

static void copier_clear(struct copier *copier)
{
	free(copier->replacements);
	array_free(&copier->shared);
	array_free(&copier->stack);
	free(copier->numbers.strings);
	free(copier->numbers.mappings);
	free(copier->numbers.frames);
	free(copier->numbers.stacks);
	free(copier->labels);
}

static string_id import_string(const struct rewrite *rewrite, string_id id)
{
	return id ? profile_add_string(rewrite->to, profile_string(rewrite->from, id)) : 0;
}

struct frame rewrite_import_frame(const struct rewrite *rewrite, frame_id id)
{
	struct frame frame = *profile_frame(rewrite->from, id);
	const struct mapping *old = profile_mapping(rewrite->from, frame.mapping);
	struct mapping mapping = {
		.kind = old->kind,
		.path = import_string(rewrite, old->path),
		.build_id = import_string(rewrite, old->build_id),
	};

	frame.mapping = profile_add_mapping(rewrite->to, &mapping);
	frame.name = import_string(rewrite, frame.name);
	frame.file = import_string(rewrite, frame.file);
	return frame;
}

static string_id copy_string(struct copier *copier, string_id id)
{
	if (!copier->numbers.strings[id])
		copier->numbers.strings[id] = import_string(copier->rewrite, id) + 1;
	return copier->numbers.strings[id] - 1;
}

/* As rewrite_import_frame() does, but with one look-up for each string rather than each use. */
static frame_id copy_frame(struct copier *copier, frame_id id)
{
	struct frame frame = *profile_frame(copier->rewrite->from, id);
	mapping_id *mapping = &copier->numbers.mappings[frame.mapping];

	if (!*mapping)
		*mapping = rewrite_import_frame(copier->rewrite, id).mapping + 1;
	frame.mapping = *mapping - 1;
	frame.name = copy_string(copier, frame.name);
	frame.file = copy_string(copier, frame.file);
	return profile_add_frame(copier->rewrite->to, &frame);
}

static labels_id copy_labels(struct copier *copier, labels_id id)
{
	struct labels old = profile_labels(copier->rewrite->from, id);
	struct label_pair items[MAX_LABELS];
	size_t count = 0;

	array_each(pair, &old) {
		struct label_pair label = *pair;

		label.key = copy_string(copier, label.key);
		label.text = copy_string(copier, label.text);
		if (label.text || label.number)
			items[count++] = label;
	}
	return profile_add_labels(copier->rewrite->to, &(struct labels){items, count});
}

static stack_id copy_stack(struct copier *copier, stack_id id)
{
	struct stack old = profile_stack(copier->rewrite->from, id);
	frame_id *frames = array_reserve(&copier->stack, old.depth);

	for (size_t i = 0; i < old.depth; i++) {
		frame_id *copy = &copier->numbers.frames[old.frames[i]];

		if (!*copy)
			*copy = copy_frame(copier, old.frames[i]) + 1;
		frames[i] = *copy - 1;
	}
	return profile_add_stack(copier->rewrite->to, (struct stack){frames, old.depth});
}

static const struct replacement *replace(struct copier *copier, frame_id id)
{
	const struct rewrite *rewrite = copier->rewrite;
	struct replacement *replacement = &copier->replacements[id];

	if (replacement->known)
		return replacement;

	replacement->start = copier->shared.count;
	rewrite->frame(rewrite, id, &copier->shared);
	replacement->end = copier->shared.count;
	replacement->known = true;
	return replacement;
}

static void replace_each(struct copier *copier, struct stack old, frame_list *frames)
{
	const struct rewrite *rewrite = copier->rewrite;

	for (size_t i = 0; i < old.depth; i++) {
		const struct replacement *replacement = replace(copier, old.frames[i]);

		if (i && frames->count && rewrite->is_wrapper &&
		    rewrite->is_wrapper(rewrite, old.frames[i - 1], old.frames[i]))
			frames->count--;
		for (size_t j = replacement->start; j < replacement->end; j++)
			array_push(frames, copier->shared.items[j]);
	}
}

static stack_id change_stack(struct copier *copier, stack_id id)
{
	const struct rewrite *rewrite = copier->rewrite;
	struct stack old = profile_stack(rewrite->from, id);
	frame_list *frames = &copier->stack;

	frames->count = 0;
	if (rewrite->stack)
		rewrite->stack(rewrite, old, frames);
	else if (rewrite->frame)
		replace_each(copier, old, frames);
	else
		return copy_stack(copier, id);
	if (!frames->count && rewrite->if_empty)
		array_push(frames,
			   profile_add_marker(rewrite->to, FRAME_MARKER, rewrite->if_empty));
	return profile_add_stack(rewrite->to, (struct stack){frames->items, frames->count});
}

static void add_waiting(struct copier *copier)
{
	uint32_t indexes[BATCH];

	profile_add_samples(copier->rewrite->to, copier->waiting, copier->waiting_count, indexes);
	for (size_t i = 0; i < copier->waiting_count; i++)
		*copier->destinations[i] = indexes[i];
	copier->waiting_count = 0;
}

static void add_sample(struct copier *copier, const struct sample *sample, uint32_t *index)
{
	copier->waiting[copier->waiting_count] = *sample;
	copier->destinations[copier->waiting_count++] = index;
	if (copier->waiting_count == BATCH)
		add_waiting(copier);
}

void rewrite_run(const struct rewrite *rewrite)
{
	const struct profile *from = rewrite->from;
	cleanup(copier_clear) struct copier copier = {
		.rewrite = rewrite,
		.replacements = xcalloc(profile_frame_count(from), sizeof(struct replacement)),
		.numbers.strings = xcalloc(profile_string_count(from), sizeof(uint32_t)),
		.numbers.mappings = xcalloc(profile_mapping_count(from), sizeof(uint32_t)),
		.numbers.frames = xcalloc(profile_frame_count(from), sizeof(uint32_t)),
		.numbers.stacks = xcalloc(profile_stack_count(from), sizeof(uint32_t)),
		.labels = xcalloc(profile_labels_count(from), sizeof(uint32_t)),
	};
	size_t count = rewrite->only ? rewrite->only_count : profile_sample_count(from);
	autofree uint32_t *own_indexes = xcalloc(count, sizeof(*own_indexes));
	uint32_t *samples = rewrite->new_indexes ?: own_indexes;
	bool keeps_times =
		!rewrite->new_indexes && !rewrite->only && !profile_sample_count(rewrite->to);
	stack_id *stacks = copier.numbers.stacks;
	labels_id *labels = copier.labels;

	/* When profiles are added up, nearly all is there already. */
	if (profile_sample_count(rewrite->to) && !rewrite->frame && !rewrite->stack &&
	    !rewrite->only)
		profile_find_all(rewrite->to, from, &copier.numbers);
	for (uint32_t i = 0; i < count; i++) {
		struct sample sample = rewrite->only ? rewrite->only[i] : *profile_sample(from, i);

		samples[i] = NO_SAMPLE;
		if ((rewrite->keeps && !rewrite->keeps(rewrite, i)) ||
		    (rewrite->sample && !rewrite->sample(rewrite, &sample)))
			continue;
		if (!stacks[sample.stack])
			stacks[sample.stack] = change_stack(&copier, sample.stack) + 1;
		if (!labels[sample.labels])
			labels[sample.labels] = copy_labels(&copier, sample.labels) + 1;
		sample.stack = stacks[sample.stack] - 1;
		sample.labels = labels[sample.labels] - 1;
		add_sample(&copier, &sample, &samples[i]);
	}
	add_waiting(&copier);
	if (keeps_times)
		profile_descend(rewrite->to, from, samples);
	else
		profile_set_timeline(rewrite->to, NULL, NULL, 0);
}

struct profile *profile_copy(const struct profile *profile)
{
	struct rewrite rewrite = {.from = profile, .to = profile_new(profile_info(profile))};

	rewrite_run(&rewrite);
	return rewrite.to;
}
