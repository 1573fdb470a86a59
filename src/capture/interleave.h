/* Puts a thread's Python frames and its native frames into one stack, in the order of the calls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "records.h"

/* What matters here of a native frame. */
struct c_frame {
	uint64_t sp;
	bool in_interpreter;
	bool in_loop; /* known only where loops are counted */
};

/* Both kinds of frame are listed from the leaf on. */
struct interleave_input {
	const struct python_frame *python;
	size_t python_count;
	bool python_cut;

	const struct c_frame *native;
	size_t native_count;
	bool native_whole;

	bool leaf_only; /* nothing places the Python frames, so only the last C calls are shown */
	bool counts_loops; /* each Python frame has a loop to itself, and no `entry` */
	bool in_greenlet;  /* then the outer loops are those of the greenlet that started it */
};

struct slot {
	enum slot_kind {
		SLOT_PYTHON,
		SLOT_NATIVE,
		SLOT_GAP, /* native frames are missing here */
	} kind;
	uint32_t index;
};

typedef ARRAY(struct slot) slot_list;

/* Whether the native stack reaches the interpreter, which is all that `leaf_only` needs of it. */
bool interleave_meets_interpreter(const struct interleave_input *input);

/*
 * Lists the frames from the leaf on. Every Python frame is among them. False if the two stacks
 * contradict each other, which leaves only the native frames below the interpreter.
 */
bool interleave(const struct interleave_input *input, slot_list *slots);
