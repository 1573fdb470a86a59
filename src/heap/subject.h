/* One process whose heap is read, with what has been found in it. */
#pragma once

#include "heap/trends.h"
#include "output/heap.h"
#include "process/files.h"
#include "runtime/runtime.h"

struct subject {
	struct instance instance;
	int pidfd;
	char *name, *interpreter;

	/* Why it is read no more, as a constant that follows "process 7 can't be read: ". */
	const char *problem;

	struct tally before, objects; /* the first is empty unless they were counted twice */
	uint64_t resident;
	struct trends holders;
	uint64_t first_read_at, last_read_at;
	uint64_t losses[HEAP_LOSS_COUNT]; /* the most of any reading */
};

/* -ENOEXEC if it runs no Python, -ESRCH, -EACCES or -ETIMEDOUT. One that opens may have a problem.
 */
int subject_open(struct files *files, pid_t pid, struct subject *ret);
void subject_close(struct subject *subject);

/* Counts a few times while `patience_ns` lasts, and keeps each type's least: temporaries drop out.
 */
void subject_count_objects(struct subject *subject, uint64_t patience_ns);

void subject_measure_holders(struct subject *subject);

/* It borrows from the subject. The caller frees its two lists. */
struct heap_process subject_findings(const struct subject *subject);
