/* The names that the threading module has for threads, whichever runtime holds its objects. */
#pragma once

#include "base/addresses.h"
#include "runtime/memory_cache.h"

#define MAX_NAME_LENGTH 256 /* in characters, of a thread's or a task's */

struct thread_name {
	uint64_t ident; /* as threading.get_ident() gives it */
	pid_t tid;
	bool has_ended;
	char *name; /* NULL if it has none; the caller's to free */
	bool sure;  /* if not, the name was unreadable or changing, and means nothing */
};

struct threading_objects {
	void *context;
	struct memory_cache *memory;

	/* Sets the Thread of each sorted ident that has one. False if some may be missing. */
	bool (*find_threads)(void *context, const address_list *idents, uint64_t *objects);

	/* A new string, or NULL. */
	char *(*read_name)(void *context, uint64_t thread);
};

/* See name_threads in runtime.h. */
void threading_read_names(const struct threading_objects *objects, struct thread_name *threads,
			  size_t count);

/* For find_threads: notes one entry of threading._active. */
void threading_note_active(const address_list *idents, uint64_t *objects, uint64_t ident,
			   uint64_t thread);
