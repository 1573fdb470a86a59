/*
 * The Python threads that have lately been sampled, with their names.
 *
 * A sample never waits for its thread's name: it is labelled with the kernel's. When the profile
 * ends, the name that Python last had for the thread takes that one's place.
 */
#pragma once

#include "process/tracker.h"
#include "runtime/cpython/target.h"

struct roster_thread {
	struct roster_process *process;
	pid_t tid;
	uint64_t ident; /* 0 unless it has had a thread state */
	uint64_t sampled_at;
	bool wanted; /* its name should be read */

	char *name;
	labels_id last_labels; /* valid if `labels` has any */

	/* The roster's own. */
	UT_hash_handle hh;
	uint64_t first_sampled_at, wanted_at;
	bool in_doubt;	    /* it has run since its name was last wanted, or that settled nothing */
	uint8_t rereadings; /* asked for because its name was unreadable */
	uint64_t nameless_since;
	bool nameless;		 /* for certain, so that nothing is lost */
	ARRAY(labels_id) labels; /* its sets in the current profile */
};

/* What task_rounds.h keeps for a process. */
struct roster_tasks {
	struct visit *visit; /* the errand that is out, which keeps the process on the roster */
	bool ended;
	pid_t own_pid;
	uint64_t tick; /* the number of the last period that is accounted for, or 0 */
};

/* One process from an exec to the next. */
struct roster_process {
	struct identity who;
	uint64_t first_sampled_at;
	uint32_t first_count;		/* the periods that its first sample stood for */
	struct cpython_process runtime; /* zeroed while its mappings are not known */
	struct roster_thread *threads;
	bool naming; /* an errand is out, which keeps it and all its threads on the roster */
	struct roster_tasks tasks;

	/* The roster's own. */
	UT_hash_handle hh;
	bool wanted;
};

struct roster;

struct roster *roster_new(void);
void roster_free(struct roster *roster);

/* Notes that a thread has run, as a sample that was read from its memory shows. */
void roster_sampled(struct roster *roster, const struct process *process,
		    const struct sample_record *sample);

/* Notes that a thread's time has been added to the current profile under these labels. */
void roster_labelled(struct roster *roster, const struct record_head *head, labels_id labels);

/* The first; `hh.next` leads to the others. */
struct roster_process *roster_processes(const struct roster *roster);

struct roster_thread *roster_find_thread(const struct roster_process *process, pid_t tid);

/* Wants again, when due, the names that are not yet settled, even if their threads only wait. */
void roster_want_unsettled(struct roster *roster, uint64_t now);

/* Makes every name wanted. Otherwise that happens as a thread is sampled, ever less often. */
void roster_want_all(struct roster *roster);

/* A process that has wanted threads and no errand out, or NULL. The caller sees to them. */
struct roster_process *roster_take_wanted(struct roster *roster);

/* Notes that `threading` did not know the thread at this time. */
void roster_found_nameless(struct roster *roster, struct roster_thread *thread, uint64_t time);

/* Notes that the thread lives, but that its name could not be read or kept changing. */
void roster_found_unreadable(struct roster *roster, struct roster_thread *thread);

/* Keeps what a visit has learnt, also for the next new process, which is most likely the same. */
void roster_keep_hints(struct roster *roster, struct roster_process *process,
		       const struct key_hints *hints);

/* How long new samples can wait before a young thread might end without a name. */
uint64_t roster_pause_ns(const struct roster *roster, uint64_t now);

/* Call it every few seconds. Names the threads that have long been quiet, and forgets them. */
void roster_sweep(struct roster *roster, struct profile *profile, uint64_t now);

/* Puts the names into the profile, and counts those that are missing. */
void roster_end_profile(struct roster *roster, struct profile *profile);
