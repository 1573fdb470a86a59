#include "profile/rewrite.h"

/* The frames that replace one frame, as a part of a list that all of them share. */
struct replacement {
	size_t start, end;
	bool known;
};

static string_id import_string(const struct rewrite *rewrite, string_id id)
{
	return profile_add_string(rewrite->to, profile_string(rewrite->from, id));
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

/* Fills `stacks` with the new number of each old stack. */
static void rewrite_stacks(const struct rewrite *rewrite, stack_id *stacks)
{
	autofree struct replacement *replacements =
		xcalloc(profile_frame_count(rewrite->from), sizeof(*replacements));
	autoarray frame_list shared = {}, frames = {};

	for (stack_id id = 0; id < profile_stack_count(rewrite->from); id++) {
		struct stack old = profile_stack(rewrite->from, id);

		frames.count = 0;
		for (size_t i = 0; i < old.depth; i++) {
			struct replacement *replacement = &replacements[old.frames[i]];

			if (!replacement->known) {
				replacement->start = shared.count;
				rewrite->frame(rewrite, old.frames[i], &shared);
				replacement->end = shared.count;
				replacement->known = true;
			}
			if (i && frames.count && rewrite->is_wrapper &&
			    rewrite->is_wrapper(rewrite, old.frames[i - 1], old.frames[i]))
				frames.count--;
			for (size_t j = replacement->start; j < replacement->end; j++)
				array_push(&frames, shared.items[j]);
		}
		if (!frames.count && rewrite->if_empty)
			array_push(&frames, profile_add_marker(rewrite->to, rewrite->if_empty));
		stacks[id] =
			profile_add_stack(rewrite->to, (struct stack){frames.items, frames.count});
	}
}

void rewrite_run(const struct rewrite *rewrite)
{
	const struct profile *from = rewrite->from;
	autofree stack_id *stacks = xcalloc(profile_stack_count(from), sizeof(*stacks));
	autofree labels_id *labels = xcalloc(profile_labels_count(from), sizeof(*labels));

	rewrite_stacks(rewrite, stacks);
	for (labels_id id = 0; id < profile_labels_count(from); id++)
		labels[id] = import_labels(rewrite, id);

	for (uint32_t i = 0; i < profile_sample_count(from); i++) {
		struct sample sample = *profile_sample(from, i);

		sample.labels = labels[sample.labels];
		sample.stack = stacks[sample.stack];
		profile_add_sample(rewrite->to, &sample);
	}
}
