#include "output/tree_noise.h"

#include "output/noise.h"

/* A node, by its parent's place in the tree and by its name, of which each is stored once. */
struct edge {
	size_t parent;
	const char *name;
};

/* Numbers them like the nodes. */
static void add_edges(const struct tree *tree, struct interner *edges)
{
	autofree size_t *last_at_depth = xcalloc(tree->depth + 1, sizeof(*last_at_depth));

	array_each(node, &tree->nodes) {
		struct edge edge = {node->depth ? last_at_depth[node->depth - 1] : SIZE_MAX,
				    node->name};

		last_at_depth[node->depth] = interner_add(edges, &edge, sizeof(edge));
	}
}

/* A succession starts a stretch in each call that the sample before it wasn't in. */
static void add_variance(const struct paths *paths, const struct interner *edges,
			 const struct succession *succession, double *variances)
{
	struct stack path = paths_of_sample(paths, succession->sample);
	size_t shared = 0;
	uint32_t node = 0;

	if (succession->before == NO_SAMPLE)
		variances[node] += succession->variance;
	else
		shared = stack_shared_depth(paths_of_sample(paths, succession->before), path);
	for (size_t level = 0; level < path.depth; level++) {
		struct edge edge = {node, paths_name(paths, path.frames[level])};

		if (!interner_find(edges, &edge, sizeof(edge), &node))
			return;
		if (level >= shared)
			variances[node] += succession->variance;
	}
}

static bool has_times_on_both_sides(const struct profile *comparison)
{
	uint32_t first_of_base = profile_info(comparison)->base.first_track;

	return first_of_base && timeline_track_count(profile_timeline(comparison)) > first_of_base;
}

uint64_t *tree_noise(const struct tree *tree, const struct profile *comparison)
{
	cleanup(interner_clear) struct interner edges = {};
	autoarray succession_list successions = {};
	autofree double *variances = NULL;
	uint64_t *noise;

	if (!has_times_on_both_sides(comparison))
		return NULL;
	add_edges(tree, &edges);
	successions = successions_of(comparison);
	variances = xcalloc(tree->nodes.count, sizeof(*variances));
	array_each(succession, &successions)
		add_variance(&tree->paths, &edges, succession, variances);

	noise = xcalloc(tree->nodes.count, sizeof(*noise));
	for (size_t i = 0; i < tree->nodes.count; i++)
		noise[i] = noise_of(comparison, variances[i], ROW_SIGMAS);
	return noise;
}
