/* How a thread's Python frames and its native frames go into one stack. */
#pragma once

#include "base/array.h"
#include "records.h"
#include "runtime/interpreter.h"

/* What matters here of a native frame. */
struct c_frame {
	uint64_t sp;
	uint64_t address;		 /* in its file */
	uint64_t bias;			 /* which tells copies of that apart */
	const char *path;		 /* of that, or NULL */
	struct interpreter *interpreter; /* if the file holds one that can be read */
	bool is_generated;
	bool is_greenlets; /* in the greenlet package's own library */
};

/* Both kinds of frame are listed from the leaf on. */
struct thread_stacks {
	const struct interpreter *interpreter; /* NULL unless the one that was walked is known */

	const struct python_frame *python;
	size_t python_count;
	bool python_cut;

	const struct c_frame *native;
	size_t native_count;
	bool native_whole;
};

struct slot {
	enum slot_kind {
		SLOT_PYTHON,
		SLOT_NATIVE,
		SLOT_GAP, /* native frames are missing here */
	} kind;
	uint32_t index;
};

typedef ARRAY(struct slot) slot_list; /* from the leaf on */

enum placement {
	PLACED,
	PLACED_ON_LEAF, /* the native stack's outer frames weren't needed, so none is missed */
	PLACED_TO_BASE, /* the same, since they are not the running greenlet's */
	PLACED_APART,	/* the stacks contradict each other, so only the last C calls are shown */
	PLACED_IN_PART, /* the outer Python frames are left out, since their order is unknown */
};

/* Appends the frames of one kind from `start` up to `end`. */
static inline void slots_add(slot_list *slots, enum slot_kind kind, size_t start, size_t end)
{
	for (size_t i = start; i < end; i++)
		array_push(slots, (struct slot){kind, (uint32_t)i});
}
