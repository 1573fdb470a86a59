#include "output/paths.h"

#include <string.h>

#include "output/display.h"

typedef ARRAY(uint32_t) name_list;

static uint32_t add_name(struct paths *paths, const char *text, enum frame_kind kind)
{
	uint32_t name = interner_add(&paths->names, text, strlen(text));

	if (name == paths->kinds.count)
		array_push(&paths->kinds, kind);
	return name;
}

static uint32_t *name_frames(struct paths *paths, const struct profile *profile)
{
	uint32_t *names = xcalloc(profile_frame_count(profile), sizeof(*names));
	autofree const char **files = file_names_of(profile);

	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		/* An edit moves the lines below it, and all of those would seem to have changed. */
		autofree char *text = display_frame(profile, files, id, !profile_is_diff(profile));

		names[id] = add_name(paths, text, profile_frame_kind(profile, id));
	}
	return names;
}

static void add_path(struct paths *paths, const name_list *names, const struct sample *sample)
{
	uint32_t id =
		interner_add(&paths->sequences, names->items, names->count * sizeof(uint32_t));

	if (id == paths->all.count) {
		const uint32_t *stored = interner_get(&paths->sequences, id, NULL);

		array_push(&paths->all, (struct path){.names = {stored, names->count}});
	}
	array_push(&paths->of_samples, id);
	paths->all.items[id].count += sample->count;
	paths->all.items[id].weight += sample->weight;
	paths->all.items[id].base += sample->base;
}

struct paths paths_of(const struct profile *profile, const struct grouping *groups)
{
	struct paths paths = {};
	autofree uint32_t *frame_names = name_frames(&paths, profile);
	autoarray name_list names = {};

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct stack stack = profile_stack(profile, sample->stack);

		names.count = 0;
		for (size_t j = 0; j < groups->count; j++) {
			autofree char *text = group_text(profile, sample->labels, groups->keys[j]);

			if (text)
				array_push(&names, add_name(&paths, text, KIND_GROUP));
		}
		for (size_t j = 0; j < stack.depth; j++)
			array_push(&names, frame_names[stack.frames[j]]);
		if (!stack.depth)
			array_push(&names, add_name(&paths, MARKER_UNKNOWN, FRAME_MARKER));
		add_path(&paths, &names, sample);
	}
	return paths;
}

void paths_clear(struct paths *paths)
{
	array_free(&paths->all);
	array_free(&paths->kinds);
	array_free(&paths->of_samples);
	interner_clear(&paths->names);
	interner_clear(&paths->sequences);
}

const char *paths_name(const struct paths *paths, uint32_t name)
{
	return interner_get(&paths->names, name, NULL);
}

struct stack paths_of_sample(const struct paths *paths, uint32_t sample)
{
	size_t size;
	const uint32_t *names =
		interner_get(&paths->sequences, paths->of_samples.items[sample], &size);

	return (struct stack){names, size / sizeof(*names)};
}

size_t stack_shared_depth(struct stack a, struct stack b)
{
	size_t depth = 0;

	while (depth < a.depth && depth < b.depth && a.frames[depth] == b.frames[depth])
		depth++;
	return depth;
}

int stack_compare(struct stack a, struct stack b)
{
	size_t level = stack_shared_depth(a, b);

	if (level == a.depth || level == b.depth)
		return COMPARE(a.depth, b.depth);
	return COMPARE(a.frames[level], b.frames[level]);
}
