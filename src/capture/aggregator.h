/*
 * The one way into the current batch: weighs samples, labels them by their scope, and holds back
 * those whose container has no name yet.
 */
#pragma once

#include "capture/request_labels.h"
#include "capture/thread_table.h"
#include "process/scopes.h"

/* A thread or a task, and where it was seen. The ids are of the current batch. */
struct trace {
	uint32_t pid, tid;
	string_id process, thread, task;
	uint32_t namesakes; /* how many tasks before this one have its name */
	struct request_labels request;
	stack_id stack;
	loss_set losses;		/* what the stack lacks */
	uint64_t sleeps, waiting_since; /* as in struct track_status, but on CLOCK_MONOTONIC */
	enum phase phase;
	bool holds_gil;
};

struct aggregator;

struct aggregator *aggregator_new(struct scopes *scopes, struct thread_table *threads,
				  const struct rule_set *rules, bool every_process,
				  bool labels_states);
void aggregator_free(struct aggregator *aggregator);

/* Takes over the batch, and gives back the one before, if any. */
struct batch *aggregator_swap_batch(struct aggregator *aggregator, struct batch *next);
struct batch *aggregator_batch(const struct aggregator *aggregator);

/* The batch's profile, or NULL if it can take no more stacks. */
struct profile *aggregator_profile_with_room(const struct aggregator *aggregator);

/* NULL if there are none. */
const struct rule_set *aggregator_rules(const struct aggregator *aggregator);

/* The labels that follow from what those have found in a stack. Adds to `losses`. */
struct request_labels aggregator_take_findings(struct aggregator *aggregator,
					       struct cursor findings, loss_set *losses);

/* False if the process was on trial and has been rejected, so that its stack need not be built. */
bool aggregator_wants(struct aggregator *aggregator, const struct identity *who);

/* Adds a sample of so many periods, now or later, unless its process is rejected. */
void aggregator_add(struct aggregator *aggregator, const struct record_head *head,
		    const struct trace *trace, uint32_t periods, enum thread_state state);

/*
 * For what outlasts the batch, the two halves of a sample's labels. `memory` is that label's value,
 * or NULL. The second is false unless the process is known to be selected.
 */
labels_id aggregator_label_thread(struct aggregator *aggregator, const struct record_head *head,
				  const struct trace *trace, const char *memory);
bool aggregator_label_process(struct aggregator *aggregator, const struct identity *who,
			      const char *name, labels_id *ret);

void aggregator_lose(struct aggregator *aggregator, enum loss loss, uint64_t count);

/* Lets go of the held samples whose wait is over, or at the end of a batch of `all`. */
void aggregator_release(struct aggregator *aggregator, bool all);
