/*
 * Stacks that are no thread's own, such as tasks', and which of them waits for which. In a helper,
 * a reader for each kind appends to one list. The daemon then puts that into a profile.
 */
#pragma once

#include "base/interner.h"
#include "base/message.h"
#include "label_rules.h"
#include "profile/rewrite.h"
#include "runtime/code.h"

#define NO_WAITER SIZE_MAX

typedef ARRAY(struct python_frame) python_frames;

struct thread_pointer {
	uint64_t ident, pointer;
	uint64_t has_greenlets; /* for certain; a word, as these are sent whole */
};

typedef ARRAY(struct thread_pointer) thread_pointer_list;

struct suspended_stack {
	uint64_t ident; /* of the thread on which it runs, when it does */
	enum thread_state state;
	bool is_cut;	 /* it goes on beyond its frames */
	bool lacks_root; /* its outer frames are left out */
	bool is_bare;	 /* it is shown as its marker alone */

	/* The rest is the list's own. */
	bool is_waiting;		 /* for another, whose samples then show this one too */
	size_t waiter;			 /* the index of one that waits for it */
	size_t top;			 /* leads to the last of its waiters, in fewer steps */
	size_t name, marker;		 /* in the list's texts */
	size_t first_frame, frame_count; /* in the list's frames */
	size_t findings, findings_size;	 /* in the list's texts */
};

/* A zeroed one is empty. */
struct suspended_list {
	ARRAY(struct suspended_stack) stacks;
	python_frames frames;
	struct message texts;
	struct message code; /* the frames' code records, each from message_add_array() */

	const struct label_rules *rules; /* for the readers, or NULL */
	struct interner *variables;	 /* likewise; see variables.h */
	size_t torn;	 /* stacks that were left out, as they never read the same twice */
	bool incomplete; /* an unknown number were left out */
	struct {
		size_t unread;
		bool incomplete;
	} greenlets; /* the same of those */

	/* What the readers start from. The memo is their own, and lasts from round to round. */
	thread_pointer_list threads;
	struct message memo;

	/* A search of a whole heap takes far longer than a round, and so is paced apart. */
	bool may_search;
	uint64_t search_ns;   /* its CPU time */
	uint64_t searched_at; /* when it ended, or 0 */
};

void suspended_list_clear(struct suspended_list *list);

/* The marker becomes its root frame, and the frames go from there. False if the list is full. */
bool suspended_list_add(struct suspended_list *list, struct suspended_stack stack, const char *name,
			const char *marker, const python_frames *frames);

/* Gives the stack that was added last what the rules for labels have found in it. */
void suspended_list_label(struct suspended_list *list, const struct message *findings);

/*
 * Notes that one stack can't go on before another has finished; having started it is not enough.
 * Does nothing if the other has a waiter already, or if that would close a ring, as in a deadlock.
 */
void suspended_list_link(struct suspended_list *list, size_t waiter, size_t awaited);

const char *suspended_list_text(const struct suspended_list *list, size_t at);

void suspended_list_give(const struct suspended_list *list, struct message *to);
struct suspended_list suspended_list_take(struct cursor from);

/* The ids in a profile of all the list's frames, followed by those of all its markers. */
frame_list suspended_list_frames(const struct suspended_list *list, struct code_table *code,
				 struct profile *profile);

/* Adds a stack to the profile, below those that wait for it. False if it is not whole. */
bool suspended_stack_build(const struct suspended_list *list, const frame_list *frames, size_t leaf,
			   struct profile *profile, stack_id *ret);
