/* Folded stacks: `root;...;leaf COUNT`; in a comparison, `root;...;leaf BASE_COUNT COUNT`. */
#include <inttypes.h>

#include "output/format.h"
#include "output/formats/folded/read.h"
#include "output/paths.h"

/* The byte of a path's line that stands at this place in one of its names. */
static int byte_at(struct stack names, size_t level, const char *place)
{
	if (*place)
		return (unsigned char)*place;
	return level + 1 < names.depth ? ';' : '\0';
}

/* Orders paths as strcmp() would their lines, which are too large to keep them all. */
static int compare_lines(const void *left, const void *right, void *paths)
{
	struct stack a = ((const struct path *)left)->names,
		     b = ((const struct path *)right)->names;
	size_t level = stack_shared_depth(a, b);
	const char *a_place, *b_place;

	if (level == a.depth || level == b.depth)
		return COMPARE(a.depth, b.depth);

	a_place = paths_name(paths, a.frames[level]);
	b_place = paths_name(paths, b.frames[level]);
	for (; *a_place && *a_place == *b_place; a_place++)
		b_place++;
	return byte_at(a, level, a_place) - byte_at(b, level, b_place);
}

static int folded_write(const struct profile *profile, const struct format_options *options,
			FILE *out)
{
	cleanup(paths_clear) struct paths paths = paths_of(profile, &options->groups);
	bool counts_bytes = measure_is_level(&profile_info(profile)->measure);
	uint64_t period = counts_bytes ? 1 : profile_info(profile)->period, carried = period / 2;

	if (paths.all.count)
		qsort_r(paths.all.items, paths.all.count, sizeof(struct path), compare_lines,
			&paths);

	array_each(path, &paths.all) {
		for (size_t i = 0; i < path->names.depth; i++) {
			fputs(paths_name(&paths, path->names.frames[i]), out);
			fputc(i + 1 < path->names.depth ? ';' : ' ', out);
		}
		if (profile_is_diff(profile)) {
			fprintf(out, "%" PRIu64 " ", (path->base + carried) / period);
			carried = (path->base + carried) % period;
		}
		fprintf(out, "%" PRIu64 "\n", counts_bytes ? path->weight : path->count);
	}
	return format_finish(out);
}

const struct format folded_format = {
	.name = "folded",
	.endings = ENDINGS(".folded", ".col", ".collapsed"),
	.write = folded_write,
	.recognises = folded_recognises,
	.read = folded_read,
};
