/* The labels of a stack that the daemon reads, by the same code as the kernel's for a sample. */
#pragma once

#include "base/message.h"
#include "label_rules.h"
#include "runtime/cpython/target.h"

/* For a target's `labels`, which the caller frees. NULL if there are no rules, or no way to read.
 */
struct label_reading *label_reading_new(const struct target *target,
					const struct label_rules *rules);

/* For a target that has `labels`: the site of a code object, or -1 if it can't be read. */
int labels_site_of(struct target *target, uint64_t code);

/*
 * Each replaces the findings, for suspended_list_label(). They are empty if the target has no
 * `labels`. Like all else they hold only if they come out the same twice, as message_equals()
 * tells.
 */

/* The frames' addresses go from the root on. The context may be 0. */
void labels_of_frames(struct target *target, const address_list *frames, uint64_t context,
		      struct message *findings);

void labels_of_thread(struct target *target, uint64_t thread_state, struct message *findings);
