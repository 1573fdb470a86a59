/*
 * The stacks and labels under which pages were first touched. They are built in the current batch,
 * as any sample's are. But a page outlasts that, so at its end those still in use are copied out.
 */
#pragma once

#include "base/interner.h"
#include "capture/memory/page_table.h"
#include "capture/stack.h"

struct origin {
	stack_id stack;
	labels_id labels;
	loss_set losses;  /* what those lack */
	uint64_t is_kept; /* rather than in the current batch */
};

/* A zeroed one is empty. */
struct origins {
	struct interner all;
	struct batch *kept;
};

void origins_clear(struct origins *origins);

/* Whether they are too many for one more to be added for a mere page. */
bool origins_are_full(const struct origins *origins);

/* Of the current batch. */
origin_id origins_add(struct origins *origins, stack_id stack, labels_id labels, loss_set losses);

/* Copies origins into another batch. Neither they nor the current batch may change meanwhile. */
struct origin_copier;

struct origin_copier *origin_copier_new(const struct origins *origins, const struct batch *current,
					struct batch *to);
void origin_copier_free(struct origin_copier *copier);
DEFINE_CLEANUP(struct origin_copier *, origin_copier_free);

/* With the numbers that its stack and labels have there. */
struct origin origin_copy(struct origin_copier *copier, origin_id id);

/* Adds it to a set whose `kept` the copier copies into, and returns its number in that. */
origin_id origins_keep(struct origins *origins, struct origin_copier *copier, origin_id id);
