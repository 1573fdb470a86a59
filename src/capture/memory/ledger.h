/* The memory of all selected processes: from the kernel's records to levels and OOM kills. */
#pragma once

#include "capture/intake.h"
#include "capture/memory/check.h"

struct ledger_parts {
	struct sampler *sampler;
	struct tracker *tracker;
	struct scopes *scopes;
	struct intake *intake;
	struct aggregator *aggregator;
	struct drainer drainer;
};

struct ledger;

static inline bool loss_is_of_pages(enum loss loss)
{
	return loss == LOSS_MEMORY_EVENT || loss == LOSS_MEMORY_TABLE_FULL ||
	       loss == LOSS_MEMORY_UNCHECKED;
}

/* Unless it is to watch them always, it watches system calls only while memory goes astray. */
struct ledger *ledger_new(const struct ledger_parts *parts, bool always_watches);
void ledger_free(struct ledger *ledger);

/* A process that ends stays for the next level, as at its peak. OOM kills are then only logged. */
void ledger_keep_peaks(struct ledger *ledger);

/* Takes in a record that tracker_record() has just had, or that is about memory. */
void ledger_record(struct ledger *ledger, struct cursor record);

/* Call it after a drain. True if there is a new OOM kill to take. */
bool ledger_follow_up(struct ledger *ledger, uint64_t now);

/* How many sampled pages it lately had. */
size_t ledger_page_count(const struct ledger *ledger);

/* Finds out what each process holds now. */
void ledger_check_all(struct ledger *ledger);

/* After that, once the current batch is complete and before the next begins. */
struct batch *ledger_take_level(struct ledger *ledger);

struct batch *ledger_take_oom_kill(struct ledger *ledger);
