/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What each runtime's frame walker is given, what it gives back, and how it names code. */
#pragma once

#include "label_rules.h"
#include "lib/apart.h"
#include "records.h"
#include "runtimes.h"

/* The thread that is being sampled. */
struct python_thread {
	/* Set before the walk. */
	__u64 id;      /* see thread_ident(). A walk may find out one that is 0 */
	__u64 pointer; /* see thread_pointer() */
	__u64 main_id; /* that of the process's main thread */
	__u64 stack_pointer, instruction_pointer;
	__u64 stack_size; /* from its pointer on; any number if this isn't the thread's own stack */
	__u64 stack_end;  /* of its own stack; 0 while it stands in for its parent, after vfork() */
	__u64 futex;	  /* the address that it waits on, or 0 */
	__u64 bias;	  /* of the interpreter's file */
	__u64 image;	  /* see struct identity */
	__u64 walk_number; /* which no earlier walk in the same scratch space had */
	char program[8];   /* how the name of the program's file starts */
	bool is_alone;	   /* in its process */
	bool wants_gil;	   /* whether to look into what it has to do with the GIL */
	bool may_sleep;	   /* the walk is not in an interrupt */

	/* The results, which start at 0. */
	__u32 flags; /* of enum sample_flag */
	__u32 frame_count;
	__u64 state;				       /* see struct sample_record */
	struct python_frame frames[MAX_PYTHON_FRAMES]; /* from the leaf on */
	struct findings findings;		       /* are added to */
};

/* A run of bytes in the target. */
struct extent {
	__u64 address;
	__u64 size;
};

/* A code record whose parts are still in the target. Its type and sizes are filled in when sent. */
struct code_description {
	struct code_record record;
	struct extent parts[CODE_PART_COUNT];
	__u8 site; /* of rules for labels. It stays in the kernel */
};

/* A copy on its way from the target to the ring buffer. */
struct copy_space {
	struct extent source;
	__u64 written;
	bool holes;
	__u8 page[BASE_PAGE_SIZE];
};

/* NULL if no labels are to be read. */
struct label_tables *label_tables(void);

#define CODE_SENT 0x100

/*
 * CODE_SENT with its site if the daemon has been sent this code, or else 0. Global: the verifier
 * would walk it at every call.
 */
int code_was_sent(__u64 id);

struct sent_code {
	__u64 id;
	__u64 site;
};

/* An alias stands for code that has been sent, and spares working out its id. Both are global. */
int find_alias(__u64 alias, struct sent_code *ret);
int note_alias(__u64 alias, __u64 id);

bool send_code(const struct target *target, struct code_description *code,
	       struct copy_space *space);
