/*
 * Stacks that are no thread's own, such as tasks', and which of them waits for which. In a helper,
 * a reader for each kind appends to one list. The daemon then puts that into a profile.
 */
#pragma once

#include "base/message.h"
#include "profile/rewrite.h"
#include "runtime/code.h"

#define NO_PARENT SIZE_MAX

typedef ARRAY(struct python_frame) python_frames;

struct suspended_stack {
	uint64_t ident; /* of the thread on which it runs, when it does */
	enum thread_state state;
	size_t name, marker;		 /* in the list's texts; the marker is its root frame */
	size_t first_frame, frame_count; /* in the list's frames, from the outermost on */
	bool is_cut;			 /* it goes on beyond these */

	size_t parent; /* the index of one that waits for it. Parents never form a ring */
	bool is_parent;
};

/* A zeroed one is empty. */
struct suspended_list {
	ARRAY(struct suspended_stack) stacks;
	python_frames frames;
	struct message texts;
	struct message code; /* the frames' code records, each from message_add_array() */

	size_t torn;	 /* stacks that were left out, as they never read the same twice */
	bool incomplete; /* an unknown number were left out */
};

void suspended_list_clear(struct suspended_list *list);

/* Returns where among the texts it has put a copy. */
size_t suspended_list_add_text(struct suspended_list *list, const char *text);
const char *suspended_list_text(const struct suspended_list *list, size_t at);

void suspended_list_give(const struct suspended_list *list, struct message *to);
struct suspended_list suspended_list_take(struct cursor from);

/* The ids in a profile of all the list's frames, followed by those of all its markers. */
frame_list suspended_list_frames(const struct suspended_list *list, struct code_table *code,
				 struct profile *profile);

/* Adds a stack to the profile, below those that wait for it. False if it is not whole. */
bool suspended_stack_build(const struct suspended_list *list, const frame_list *frames, size_t leaf,
			   struct profile *profile, stack_id *ret);
