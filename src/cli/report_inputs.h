/* The files that the INPUTs of `brood report` stand for. Errors are logged. */
#pragma once

#include "cli/options.h"
#include "cli/report_time.h"
#include "proc/maps.h"

struct input {
	char *path;
	bool named; /* by the user, rather than found in a folder */
	bool is_link;
	struct file_id identity;
};

typedef ARRAY(struct input) input_list;

/*
 * Lists each folder's profiles in the order of their names, but for those that can be seen to lie
 * outside the range. A file counts once, unless it is itself named twice.
 */
int inputs_find(const string_list *paths, struct time_range range, input_list *inputs);

void inputs_clear(input_list *inputs);
