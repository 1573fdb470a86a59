/* Stored profiles, joined, filtered, compared and converted. Errors are logged. */
#pragma once

#include "filter/filters.h"
#include "output/outputs.h"
#include "output/read.h"
#include "process/selection.h"
#include "report/gate.h"
#include "report/time_range.h"

/* The profiles on one side of a comparison, or in a report that is none. */
struct report_side {
	string_list paths; /* of profiles and folders */
	struct time_range range;
};

struct report_settings {
	struct report_side shown, base; /* without paths for the base, nothing is compared */
	enum base_scaling scaling;	/* see profile_diff() */
	struct gate gate;
	struct read_options reading;
	struct process_selection selection;
	struct filters filters;
	struct call_query calls;
	struct frame_filter filter;
	struct outputs outputs; /* resolved */
};

void report_settings_clear(struct report_settings *settings);

/* GATE_FAILED, once all is written; -ETIME if the profiles lack the times that are asked for. */
int report_run(const struct report_settings *settings);
