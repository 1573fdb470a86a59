/* The files that the INPUTs of `brood report` stand for. Errors are logged. */
#pragma once

#include <sys/stat.h>

#include "base/string_list.h"
#include "proc/maps.h"
#include "report/time_range.h"

struct input {
	char *path;
	bool named; /* by the user, rather than found in a folder */
	bool is_link;
	struct file_id identity;

	/* Of one in a folder. */
	ARRAY(char *) copies; /* the paths of the same profile in other forms, the best first */
	time_t start;	      /* if its name tells */
};

typedef ARRAY(struct input) input_list;

/* A file counts once, unless it is itself named twice. */
int inputs_find(const string_list *paths, struct time_range range, input_list *inputs);

struct input *inputs_add(input_list *inputs, const char *path, const struct stat *status);

void inputs_clear(input_list *inputs);
