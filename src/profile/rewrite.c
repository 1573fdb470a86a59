#include "profile/rewrite.h"

/* The frames that replace one frame, as a part of a list that all of them share. */
struct replacement {
	size_t start, end;
	bool known;
};

struct progress {
	const struct rewrite *rewrite;
	struct replacement *replacements; /* by frame */
	frame_list shared;
	frame_list stack; /* the one at hand */

	/* By old number: 0 until a sample needs it, then the new one, plus 1 but for strings. */
	uint32_t *strings, *mappings, *frames, *stacks, *labels;
};

static void progress_clear(struct progress *progress)
{
	free(progress->replacements);
	array_free(&progress->shared);
	array_free(&progress->stack);
	free(progress->strings);
	free(progress->mappings);
	free(progress->frames);
	free(progress->stacks);
	free(progress->labels);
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

static string_id copy_string(struct progress *progress, string_id id)
{
	if (!progress->strings[id])
		progress->strings[id] = import_string(progress->rewrite, id);
	return progress->strings[id];
}

/* As rewrite_import_frame() does, but with one look-up for each string rather than each use. */
static frame_id copy_frame(struct progress *progress, frame_id id)
{
	struct frame frame = *profile_frame(progress->rewrite->from, id);
	mapping_id *mapping = &progress->mappings[frame.mapping];

	if (!*mapping)
		*mapping = rewrite_import_frame(progress->rewrite, id).mapping + 1;
	frame.mapping = *mapping - 1;
	frame.name = copy_string(progress, frame.name);
	frame.file = copy_string(progress, frame.file);
	return profile_add_frame(progress->rewrite->to, &frame);
}

static labels_id copy_labels(struct progress *progress, labels_id id)
{
	struct labels old = profile_label_pairs(progress->rewrite->from, id);
	struct label_pair items[MAX_LABELS];
	size_t count = 0;

	for (size_t i = 0; i < old.count; i++) {
		struct label_pair label = old.items[i];

		label.key = copy_string(progress, label.key);
		label.text = copy_string(progress, label.text);
		if (label.text || label.number)
			items[count++] = label;
	}
	return profile_add_labels(progress->rewrite->to, &(struct labels){items, count});
}

static stack_id copy_stack(struct progress *progress, stack_id id)
{
	struct stack old = profile_stack(progress->rewrite->from, id);
	frame_id *frames = array_reserve(&progress->stack, old.depth);

	for (size_t i = 0; i < old.depth; i++) {
		frame_id *copy = &progress->frames[old.frames[i]];

		if (!*copy)
			*copy = copy_frame(progress, old.frames[i]) + 1;
		frames[i] = *copy - 1;
	}
	return profile_add_stack(progress->rewrite->to, (struct stack){frames, old.depth});
}

static const struct replacement *replace(struct progress *progress, frame_id id)
{
	const struct rewrite *rewrite = progress->rewrite;
	struct replacement *replacement = &progress->replacements[id];

	if (replacement->known)
		return replacement;

	replacement->start = progress->shared.count;
	rewrite->frame(rewrite, id, &progress->shared);
	replacement->end = progress->shared.count;
	replacement->known = true;
	return replacement;
}

static stack_id change_stack(struct progress *progress, stack_id id)
{
	const struct rewrite *rewrite = progress->rewrite;
	struct stack old = profile_stack(rewrite->from, id);
	frame_list *frames = &progress->stack;

	frames->count = 0;
	for (size_t i = 0; i < old.depth; i++) {
		const struct replacement *replacement = replace(progress, old.frames[i]);

		if (i && frames->count && rewrite->is_wrapper &&
		    rewrite->is_wrapper(rewrite, old.frames[i - 1], old.frames[i]))
			frames->count--;
		for (size_t j = replacement->start; j < replacement->end; j++)
			array_push(frames, progress->shared.items[j]);
	}
	if (!frames->count && rewrite->if_empty)
		array_push(frames,
			   profile_add_marker(rewrite->to, FRAME_MARKER, rewrite->if_empty));
	return profile_add_stack(rewrite->to, (struct stack){frames->items, frames->count});
}

static stack_id import_stack(struct progress *progress, stack_id id)
{
	return progress->rewrite->frame ? change_stack(progress, id) : copy_stack(progress, id);
}

void rewrite_run(const struct rewrite *rewrite)
{
	const struct profile *from = rewrite->from;
	cleanup(progress_clear) struct progress progress = {
		.rewrite = rewrite,
		.replacements = xcalloc(profile_frame_count(from), sizeof(struct replacement)),
		.strings = xcalloc(profile_string_count(from), sizeof(uint32_t)),
		.mappings = xcalloc(profile_mapping_count(from), sizeof(uint32_t)),
		.frames = xcalloc(profile_frame_count(from), sizeof(uint32_t)),
		.stacks = xcalloc(profile_stack_count(from), sizeof(uint32_t)),
		.labels = xcalloc(profile_labels_count(from), sizeof(uint32_t)),
	};
	size_t count = rewrite->only ? rewrite->only_count : profile_sample_count(from);
	autofree uint32_t *samples = xcalloc(count, sizeof(*samples));
	stack_id *stacks = progress.stacks;
	labels_id *labels = progress.labels;

	for (uint32_t i = 0; i < count; i++) {
		struct sample sample = rewrite->only ? rewrite->only[i] : *profile_sample(from, i);

		if (rewrite->sample && !rewrite->sample(rewrite, &sample))
			continue;
		if (!stacks[sample.stack])
			stacks[sample.stack] = import_stack(&progress, sample.stack) + 1;
		if (!labels[sample.labels])
			labels[sample.labels] = copy_labels(&progress, sample.labels) + 1;
		sample.stack = stacks[sample.stack] - 1;
		sample.labels = labels[sample.labels] - 1;
		samples[i] = profile_add_sample(rewrite->to, &sample);
	}
	if (!rewrite->sample && !rewrite->only) /* or some may have no descendant */
		profile_descend(rewrite->to, from, samples);
}
