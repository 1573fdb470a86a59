/* From files and folders to the one profile that `brood report` shows. Errors are logged. */
#pragma once

#include "base/interner.h"
#include "report/report.h"

struct gathered {
	struct profile *profile;
	uint64_t unfiltered_total;
	char *without_times;   /* the path of the first profile that has none */
	struct interner files; /* the struct file_id of each that was added */
};

/* Joins what lies in the range, and applies the selection. */
int report_gather(const struct report_settings *settings, const struct report_side *side,
		  struct history *history, struct gathered *ret);

void gathered_clear(struct gathered *gathered);

/* -ETIME unless the profile says when each sample was taken, which `what` needs. */
int gathered_require_times(const struct gathered *gathered, const char *what);

/* How many files went into both. */
uint32_t gathered_overlap(const struct gathered *a, const struct gathered *b);
