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
	frame_list frames; /* of the stack at hand */
};

static void progress_clear(struct progress *progress)
{
	free(progress->replacements);
	array_free(&progress->shared);
	array_free(&progress->frames);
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

static labels_id import_labels(const struct rewrite *rewrite, labels_id id)
{
	struct labels labels = *profile_labels(rewrite->from, id);

	for (enum label label = 0; label < LABEL_COUNT; label++)
		labels.text[label] = import_string(rewrite, labels.text[label]);
	return profile_add_labels(rewrite->to, &labels);
}

static const struct replacement *replace(struct progress *progress, frame_id id)
{
	const struct rewrite *rewrite = progress->rewrite;
	struct replacement *replacement = &progress->replacements[id];

	if (replacement->known)
		return replacement;

	replacement->start = progress->shared.count;
	if (rewrite->frame) {
		rewrite->frame(rewrite, id, &progress->shared);
	} else {
		struct frame frame = rewrite_import_frame(rewrite, id);

		array_push(&progress->shared, profile_add_frame(rewrite->to, &frame));
	}
	replacement->end = progress->shared.count;
	replacement->known = true;
	return replacement;
}

static stack_id import_stack(struct progress *progress, stack_id id)
{
	const struct rewrite *rewrite = progress->rewrite;
	struct stack old = profile_stack(rewrite->from, id);
	frame_list *frames = &progress->frames;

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
		array_push(frames, profile_add_marker(rewrite->to, rewrite->if_empty));
	return profile_add_stack(rewrite->to, (struct stack){frames->items, frames->count});
}

void rewrite_run(const struct rewrite *rewrite)
{
	const struct profile *from = rewrite->from;
	cleanup(progress_clear) struct progress progress = {
		.rewrite = rewrite,
		.replacements = xcalloc(profile_frame_count(from), sizeof(struct replacement)),
	};

	/* One more than the new number of each, or 0 until a sample needs it. */
	autofree stack_id *stacks = xcalloc(profile_stack_count(from), sizeof(*stacks));
	autofree labels_id *labels = xcalloc(profile_labels_count(from), sizeof(*labels));
	autofree uint32_t *samples = xcalloc(profile_sample_count(from), sizeof(*samples));

	for (uint32_t i = 0; i < profile_sample_count(from); i++) {
		struct sample sample = *profile_sample(from, i);

		if (rewrite->sample && !rewrite->sample(rewrite, &sample))
			continue;
		if (!stacks[sample.stack])
			stacks[sample.stack] = import_stack(&progress, sample.stack) + 1;
		if (!labels[sample.labels])
			labels[sample.labels] = import_labels(rewrite, sample.labels) + 1;
		sample.stack = stacks[sample.stack] - 1;
		sample.labels = labels[sample.labels] - 1;
		samples[i] = profile_add_sample(rewrite->to, &sample);
	}
	if (!rewrite->sample) /* or some may have no descendant */
		profile_descend(rewrite->to, from, samples);
}
