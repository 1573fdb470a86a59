#include "output/tree.h"

#include <string.h>
#include <sys/param.h>

#include "output/own_code.h"

/* A node whose children are still to be found, with the paths that pass through it. */
struct branch {
	struct tree_node node;
	const struct path *first, *end;
};

typedef ARRAY(struct branch) branch_list;

static int compare_paths(const void *left, const void *right)
{
	return stack_compare(((const struct path *)left)->names,
			     ((const struct path *)right)->names);
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return COMPARE(own_code_rank(b->node.name, b->node.weight),
		       own_code_rank(a->node.name, a->node.weight))
		       ?: strcmp(a->node.name, b->node.name);
}

/* Fills in the parent's own weight, and lists its children, the largest first. */
static void split(const struct paths *paths, struct branch *parent, branch_list *children)
{
	const struct path *path = parent->first;
	size_t level = parent->node.depth;
	uint64_t offset = parent->node.offset;

	children->count = 0;
	if (path != parent->end && path->names.depth == level)
		parent->node.self = path++->weight;

	while (path != parent->end) {
		uint32_t name = path->names.frames[level];
		struct branch child = {
			.node.name = paths_name(paths, name),
			.node.kind = paths->kinds.items[name],
			.node.depth = level + 1,
			.first = path,
		};

		for (; path != parent->end && path->names.frames[level] == name; path++) {
			child.node.weight += path->weight;
			child.node.other += path->base;
		}
		child.end = path;
		array_push(children, child);
	}

	array_sort(children, compare_branches);
	array_each(child, children) {
		child->node.offset = offset;
		offset += child->node.weight;
	}
}

struct tree tree_of(const struct profile *profile, const struct grouping *groups, enum side side,
		    uint64_t least)
{
	struct tree tree = {.paths = paths_of(profile, groups)};
	struct paths *paths = &tree.paths;
	autoarray branch_list pending = {}, children = {};
	struct branch root = {.node = {.name = "all", .kind = KIND_GROUP}};

	array_each(path, &paths->all) {
		if (side == SIDE_BASE)
			path->base = TAKE(path->weight, path->base);
		root.node.weight += path->weight;
		root.node.other += path->base;
	}
	if (paths->all.count) {
		array_sort(&paths->all, compare_paths);
		root.first = paths->all.items;
		root.end = root.first + paths->all.count;
	}

	array_push(&pending, root);
	while (pending.count) {
		struct branch branch = pending.items[--pending.count];

		split(paths, &branch, &children);
		array_push(&tree.nodes, branch.node);
		tree.depth = MAX(tree.depth, branch.node.depth);
		for (size_t i = children.count; i > 0; i--)
			if (MAX(children.items[i - 1].node.weight,
				children.items[i - 1].node.other) >= least)
				array_push(&pending, children.items[i - 1]);
	}
	return tree;
}

void tree_clear(struct tree *tree)
{
	paths_clear(&tree->paths);
	array_free(&tree->nodes);
}
