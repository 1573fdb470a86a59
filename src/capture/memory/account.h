/* What is known of one process's memory, from an exec to the next. */
#pragma once

#include "base/hash.h"
#include "capture/memory/page_table.h"

#define NOT_MEASURED UINT64_MAX

/* Each comes after those above it, if at all. */
enum fate {
	FATE_ALIVE,
	FATE_ENDED,	 /* it has no memory any more, but records may be still to come */
	FATE_KILLED,	 /* it has taken SIGKILL, and so told what it held */
	FATE_OOM_KILLED, /* and its batch is yet to be made */
	FATE_REPORTED,
};

struct account {
	struct identity who;
	char *name;
	struct page_table table;
	enum fate fate;
	bool has_exited; /* no more records will come */
	bool was_found;	 /* it ran before brood did */

	/* What it had when it was first measured, without a stack. */
	const char *earlier_marker; /* NULL if its exec was seen */
	uint64_t earlier_bytes;	    /* or NOT_MEASURED */

	origin_id labels; /* its own and its scope's. NO_ORIGIN unless it is known to be selected */
	bool has_last_labels;

	origin_id killed_in; /* or NO_ORIGIN */
	uint64_t killed_at;

	uint64_t checked_at, checked_bytes; /* 0 if it never was */
	bool was_still;		/* during that check, which has then asked about every page */
	uint64_t unknown_bytes; /* see account_lost_track() */

	UT_hash_handle hh;
};

/* The record that it starts with says what its memory so far is called. */
struct account *account_new(const struct record_head *head);
void account_free(struct account *account);

/* The same after an exec. */
void account_restart(struct account *account, const struct record_head *head);

bool account_is_alive(const struct account *account);

/* Those that are resident, and those that are kept for its peak. */
size_t account_page_count(const struct account *account);

/* The part of the kernel's figure that has no stack. */
uint64_t account_rest(const struct account *account);

/* Call it whenever its size has been noted: what has no stack the first time was there before. */
void account_note_size(struct account *account);
