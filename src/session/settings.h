/* What is sampled, and how. */
#pragma once

#include "capture/capture.h"
#include "process/selection.h"

#define USUAL_FREQUENCY 99

struct sampling {
	enum mode mode;
	bool mode_is_given;
	const struct event *event; /* or NULL for time */
	uint64_t usual_frequency;
	uint64_t frequency, period, duration_ns; /* 0 unless given */
	bool memory;				 /* beside the mode */
	bool tasks;
	bool all_tasks, unique_task_names; /* as in struct capture_options */
	bool times;
	bool any_kernel;
};

struct session_settings {
	struct process_selection selection;
	struct sampling sampling;
	struct frame_filter filter;
	struct rule_options labels;
	struct rule_set *rules; /* that follow from those, or NULL */
};

void session_settings_clear(struct session_settings *settings);

/* In the event's unit, or in nanoseconds. */
uint64_t sampling_period(const struct sampling *sampling);

/* When sampling that started then is to end, or UINT64_MAX. */
uint64_t sampling_end(const struct sampling *sampling, uint64_t start_ns);
