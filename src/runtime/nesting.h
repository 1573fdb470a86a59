/* One stack for a thread that has frames in several interpreters, which call each other by C. */
#pragma once

#include "control.h"
#include "runtime/runtime.h"

/* The frames that a thread has in one instance. */
struct instance_stack {
	const struct runtime *runtime;
	const struct interpreter *interpreter; /* NULL unless it is known */
	uint64_t bias;
	size_t start, count; /* among those of all instances */
};

struct nesting {
	struct instance_stack stacks[MAX_INSTANCES]; /* none is empty */
	size_t count;
};

/* As a runtime's place_frames(), where `all` has one instance's Python frames after another's. */
enum placement nesting_place_frames(const struct nesting *nesting, const struct thread_stacks *all,
				    slot_list *slots);
