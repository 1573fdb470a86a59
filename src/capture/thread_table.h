/*
 * The Python threads that have lately been sampled, with their names.
 *
 * A sample never waits for its thread's name: it is labelled with the kernel's. When the profile
 * ends, the name that Python last had for the thread takes that one's place.
 */
#pragma once

#include "process/tracker.h"
#include "runtime/runtime.h"

typedef ARRAY(struct thread_name) thread_name_list;

typedef ARRAY(struct instance) instance_array;

struct labelled_thread {
	uint64_t ident; /* first, for address_compare() */
	pid_t tid;
	labels_id labels; /* its last in the current profile */
};

typedef ARRAY(struct labelled_thread) labelled_thread_list;

/* One process from an exec to the next. */
struct sampled_process {
	struct identity who;
	struct instance instance; /* without a runtime while its objects can't be read */
	instance_array guests;	  /* the other interpreters whose objects can be read */
	uint64_t first_sampled_at;
	uint32_t first_periods; /* that its first sample stood for */

	/* For the rounds of suspended_rounds.h. */
	bool in_round; /* which keeps it in the table */
	bool has_ended, has_last;
	uint64_t tick; /* the number of the last period that is accounted for, or 0 */
	struct suspended_list last;
	uint64_t rest_ns; /* of all rounds before the last */

	/* The table's own. */
	UT_hash_handle hh;
	struct sampled_thread *threads;
	size_t interpreter_count; /* when the instances were attached */
	bool is_wanted, is_being_named;
};

struct thread_table;

/* Where waiting threads are sampled too, one that has gone quiet has ended. */
struct thread_table *thread_table_new(bool sees_waits);
void thread_table_free(struct thread_table *table);

/* Notes that a thread has run, as a sample for the current profile shows. */
void thread_table_sampled(struct thread_table *table, struct profile *profile,
			  const struct process *process, const struct sample_record *sample);

/* Notes that its native frames have shown a greenlet. */
void thread_table_met_greenlet(struct thread_table *table, const struct record_head *head);

/* Notes that a thread's time has been added to the current profile under these labels. */
void thread_table_labelled(struct thread_table *table, const struct record_head *head,
			   labels_id labels);

/* After NULL comes the first, and after the last NULL. */
struct sampled_process *thread_table_next(const struct thread_table *table,
					  const struct sampled_process *process);

/* Those of its threads that have labels in the current profile, to be looked up by ident. */
labelled_thread_list thread_table_labelled_threads(const struct sampled_process *process);
const struct labelled_thread *labelled_thread_find(const labelled_thread_list *threads,
						   uint64_t ident);

thread_pointer_list thread_table_pointers(const struct sampled_process *process);

/* Wants again, when due, the names that are not yet settled, even if their threads only wait. */
void thread_table_want_unsettled(struct thread_table *table, uint64_t now);

/* Wants every name that may be outdated. Otherwise that happens ever less often. */
void thread_table_want_all(struct thread_table *table);

/*
 * A process whose names are wanted and not being read already, or NULL. Lists those threads, which
 * stay in the table until thread_table_named() has taken over what was read at that time.
 */
struct sampled_process *thread_table_take_wanted(struct thread_table *table,
						 thread_name_list *threads);
void thread_table_named(struct thread_table *table, struct sampled_process *process,
			thread_name_list *threads, uint64_t time);

/* Keeps what a query has learnt, also for the next new process, which is most likely the same. */
void thread_table_keep_instance(struct thread_table *table, struct sampled_process *process,
				const struct instance *instance);

/* How long new samples can wait before a young thread might end without a name. */
uint64_t thread_table_pause_ns(const struct thread_table *table, uint64_t now);

/* Call it every few seconds. Names the threads that have gone quiet, and in time forgets them. */
void thread_table_sweep(struct thread_table *table, struct profile *profile, uint64_t now);

/* Puts the names into the profile, and counts those that are missing. */
void thread_table_end_profile(struct thread_table *table, struct profile *profile);
