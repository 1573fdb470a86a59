/* The tables of options, each with the settings that it writes to. */
#pragma once

#include "cli/option.h"
#include "session/settings.h"

extern const struct option_spec selection_options[];	 /* struct process_selection */
extern const struct option_spec sampling_options[];	 /* struct sampling */
extern const struct option_spec kernel_options[];	 /* struct sampling */
extern const struct option_spec frame_options[];	 /* struct frame_filter */
extern const struct option_spec grouping_options[];	 /* struct grouping */
extern const struct option_spec record_output_options[]; /* struct outputs */
extern const struct option_spec report_output_options[]; /* struct outputs */
extern const struct option_spec overhead_options[];	 /* struct daemon_settings */
extern const struct option_spec daemon_options[];	 /* struct daemon_settings */
extern const struct option_spec push_options[];		 /* struct push_settings */

/* These are in the files of their commands. */
extern const struct option_spec dump_options[], report_options[], top_options[];

/* Each logs what is wrong with the options as a whole, if anything is. */
int frame_options_check(const struct frame_filter *filter);
int session_options_check(const struct session_settings *settings);
