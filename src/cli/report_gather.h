/* From files and folders to the one profile that `brood report` shows. Errors are logged. */
#pragma once

#include "cli/options.h"
#include "cli/report_time.h"

/* Joins what lies in the range, and applies the selection, --focus and the frame options. */
int report_gather(const struct options *options, const string_list *paths, struct time_range range,
		  struct history *history, struct profile **ret);
