/* What `brood heap` has found, as text and as JSON. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "runtime/tally.h"

struct heap_type {
	const char *name;
	uint64_t count, bytes;
	int64_t growth; /* in objects */
};

struct heap_holder {
	const char *path, *type;
	uint64_t length, growth; /* in items */
};

/* Texts are printable and borrowed. Each list is in the order in which it is shown. */
struct heap_process {
	pid_t pid;
	const char *name;
	uint64_t resident; /* anonymous memory, in bytes */
	uint64_t losses[HEAP_LOSS_COUNT];

	struct heap_type total;
	ARRAY(struct heap_type) types;
	bool types_have_growth;

	ARRAY(struct heap_holder) holders;
	uint64_t watched_ns; /* if this is not 0, the holders are those that grew */
	size_t unsteady;     /* those that only ended longer than they began */
};

typedef ARRAY(struct heap_process) heap_process_list;

/* Each returns what format_finish() does. */
int heap_write_text(const heap_process_list *processes, FILE *out);
int heap_write_json(const heap_process_list *processes, FILE *out);
