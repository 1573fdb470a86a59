/*
 * Samples of suspended stacks, which users know as tasks. Each comes on top of its thread's own. A
 * stack that waits for others is a part of theirs, and gives no sample of its own. The frames of
 * one that runs are its thread's, so its sample ends at its marker. With `lists_all`, neither is
 * so.
 */
#pragma once

#include "capture/aggregator.h"

struct suspended_sink {
	struct aggregator *aggregator;
	struct code_table *code;
	uint64_t period;
	bool lists_all, unique_names;
};

/* From a process's last round to this one. */
struct round_gap {
	uint64_t end;
	uint32_t periods;
	uint32_t late; /* of those: too far from both rounds for either to stand for them */
};

/*
 * Gives each period to the list that was read nearest to it: this one, or the process's last.
 * Returns false, having counted nothing, if none of their threads has been sampled yet.
 */
bool suspended_samples_add(const struct suspended_sink *sink, struct sampled_process *process,
			   struct suspended_list *list, struct round_gap gap);
