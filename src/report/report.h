/* Stored profiles, joined, filtered, compared and converted. Errors are logged. */
#pragma once

#include "filter/filters.h"
#include "output/outputs.h"
#include "output/read.h"
#include "process/selection.h"
#include "report/time_range.h"

/* The profiles on one side of a comparison, or in a report that is none. */
struct report_side {
	string_list paths; /* of profiles and folders */
	struct time_range range;
};

struct report_settings {
	struct report_side shown, base; /* without paths for the base, nothing is compared */
	struct read_options reading;
	struct process_selection selection;
	struct filters filters;
	struct call_query calls;
	struct frame_filter filter;
	struct outputs outputs; /* resolved */
};

void report_settings_clear(struct report_settings *settings);

/* -ETIME if what is asked for needs times, and the profiles have none. */
int report_run(const struct report_settings *settings);
