/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the BPF programs send through the ring buffer. */
#pragma once

#include <linux/types.h>

#include "abi.h"
#include "sampled_pages.h"

#define COMM_SIZE 16
#define MAX_PYTHON_FRAMES 1024
#define MAX_KERNEL_FRAMES 127
#define MAX_STACK_BYTES (64 << 10)
#define STACK_HOLE_START (24 << 10) /* in the copy: see struct sample_record */
#define MAX_ARGUMENT_BYTES 1024
#define MAX_TEXT_BYTES (16 << 10) /* of a function's name, and of its file's */
#define MAX_LINE_TABLE_BYTES (1 << 20)

enum record_type {
	RECORD_FOUND, /* a process that was already running is followed from now on */
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_EXEC_NEW, /* of a program that has not run before */
	RECORD_EXIT,
	RECORD_SCOPE, /* for these two, see scope.h */
	RECORD_TRIAL,
	RECORD_CODE,
	RECORD_SAMPLE,
	RECORD_REPEAT,
	RECORD_TOUCH, /* a sample of a thread that has taken a sampled page */
	RECORD_MOVE,
	RECORD_KILL,	 /* a sample of one that is taking SIGKILL */
	RECORD_OOM_KILL, /* that was for lack of memory */
};

#define FIRST_MEMORY_RECORD RECORD_TOUCH

/* Who a process is. Neither number is ever given out twice, as PIDs are. */
struct identity {
	__u64 process;	 /* lasts from fork to exit */
	__u64 image;	 /* lasts until the next exec */
	__u64 scope;	 /* see scope.h */
	__u32 pid;	 /* in brood's PID namespace */
	__u32 selection; /* an enum selection; 0 unless it was selected by PID */
};

struct record_head {
	__u32 type;
	__u32 tid;
	__u64 time; /* CLOCK_MONOTONIC */
	struct identity who;
	char comm[COMM_SIZE]; /* of the main thread */
};

/* RECORD_FOUND, _EXIT and _OOM_KILL are a head alone. An exec is followed by the start of argv. */

struct fork_record {
	struct record_head head;
	struct identity parent;
	char parent_comm[COMM_SIZE];
};

/* Pages that are new come from an empty range, and those that are freed go to one. */
struct page_change {
	struct page_range from, to;
	struct page_choice choice;
	__u64 resident_bytes; /* all that the process has afterwards, about */
};

struct move_record {
	struct record_head head;
	struct page_change change;
};

enum code_part {
	CODE_PART_NAME,
	CODE_PART_FILE,
	CODE_PART_LINES,
	CODE_PART_COUNT,
};

/* As a first line: tracebacks leave this code out, and so do profiles. */
#define HIDDEN_CODE (-0x7fffffff - 1)

/* Sent before the first sample that names this code, and followed by its parts in order. */
struct code_record {
	__u32 type;
	__s32 first_line;
	__u64 id;
	__u32 size[CODE_PART_COUNT];
	__u8 width[CODE_PART_COUNT]; /* bytes per character; 0 for plain bytes */
	__u8 runtime : 4;	     /* an enum runtime_kind */
	__u8 line_format : 4;	     /* as that runtime numbers them */
};

/* The frame was entered from C, but not on the stack that the thread is using now. */
#define ENTRY_ELSEWHERE 0xffffffffU

/* No loop runs the frame: it is a generator's that passes a throw() on to the one it awaits. */
#define ENTRY_DELEGATING 0xfffffffeU

/* It is a caller's that waits for the running greenlet, and has no part of the C stack meanwhile.
 */
#define ENTRY_SUSPENDED 0xfffffffdU

/* Nothing says how far the frame has come. It is past every line table, and so on no line. */
#define NO_INSTRUCTION 0x7fffffff

struct python_frame {
	__u64 code;	   /* 0 if it could not be read */
	__s32 instruction; /* bytes into the bytecode; negative before the first */
	/*
	 * In a frame that was called from C, if the interpreter's loop keeps a record of that call:
	 * how far above the stack pointer. Otherwise 0, ENTRY_DELEGATING or ENTRY_SUSPENDED.
	 */
	__u32 entry;
};

/* What a sample has of one of its process's interpreters. */
struct instance_frames {
	__u64 header;  /* see struct runtime_ref */
	__u32 runtime; /* an enum runtime_kind */
	__u32 count;   /* unless the sample has no Python frames at all */
};

enum sample_flag {
	SAMPLE_USER = 1 << 0,	     /* it has an address space, and user registers */
	SAMPLE_STACK_CUT = 1 << 1,   /* the stack goes on beyond the copy */
	SAMPLE_INTERPRETER = 1 << 2, /* the kernel knows an interpreter of the process's */
	SAMPLE_PYTHON_CUT = 1 << 3,  /* there were more than MAX_PYTHON_FRAMES */
	SAMPLE_NO_THREAD = 1 << 4,   /* the thread's state could not be read */
	SAMPLE_NO_FRAMES = 1 << 5,   /* its frames could not be read, or made no sense */
	SAMPLE_IN_EXEC = 1 << 6,     /* it is no longer the old program, and not yet the new */
	SAMPLE_TORN = 1 << 7,	     /* the thread ran each time that its stack was being read */
	SAMPLE_STUCK = 1 << 8,	     /* reading the process's memory doesn't return */
	SAMPLE_HOLDS_GIL = 1 << 9,   /* these three are not looked into for CPU time */
	SAMPLE_GIL_WAIT = 1 << 10,
	SAMPLE_NO_GIL = 1 << 11,      /* it runs Python without one */
	SAMPLE_GC = 1 << 12,	      /* it is collecting garbage */
	SAMPLE_NEW_THREAD = 1 << 13,  /* its first with a thread state: its name is wanted now */
	SAMPLE_STACK_SHED = 1 << 14,  /* its stack was left out to save room in the ring buffer */
	SAMPLE_OVERHEAD = 1 << 15,    /* with that: or rather, to keep within --max-overhead */
	SAMPLE_OVER_BUDGET = 1 << 16, /* what it lacks would have taken too long to read */
	SAMPLE_UNCOUNTED = 1 << 17, /* in this mode; it is only sent to tell the daemon something */
	SAMPLE_POOLED = 1 << 18,    /* an allocator shares the page out among small blocks */
	SAMPLE_NESTED = 1 << 23,    /* it has frames in more than one interpreter */
	SAMPLE_VFORKED = 1 << 24,   /* it has the memory and thread state of a parent that waits */
	SAMPLE_IN_GREENLET = 1 << 25, /* other than its thread's main one */

	/* Where the runtime has a JIT of its own, what runs the innermost Python frame. */
	SAMPLE_COMPILED = 1 << 26,
	SAMPLE_INTERPRETED = 1 << 27,
	SAMPLE_CALLS_OUT = 1 << 28,    /* neither: it has released the GIL */
	SAMPLE_MAY_BE_ASIDE = 1 << 29, /* or the JIT or the collector; its native stack tells */
};

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_GIL_WAIT,
	STATE_IO_WAIT,
	STATE_SLEEPING,
	STATE_COUNT,
};

/*
 * Followed by its instances; by the kernel's return addresses and the Python frames, both from the
 * leaf on, and the last instance's first; by what the rules for labels have found; and then by the
 * user stack from RED_ZONE below its pointer, with zeros for pages that aren't present.
 */
struct sample_record {
	struct record_head head;
	char thread_comm[COMM_SIZE];
	__u32 periods; /* how many of the sampling period it stands for */
	__u16 state;
	__u8 instances;
	__u8 finding_words; /* see label_rules.h */
	__u32 flags;
	__u16 kernel_frames;
	__u16 python_frames;
	__u32 stack_bytes;
	__u32 stack_hole;     /* how many bytes the copy leaves out, from STACK_HOLE_START on */
	__u64 started_at;     /* the thread, on the clock of the head's time */
	__u64 thread_ident;   /* with SAMPLE_INTERPRETER: as threading.get_ident() gives it */
	__u64 thread_pointer; /* with that too: where its thread-local variables are */
	__u64 thread_state;   /* a runtime's own record of the thread, or 0 */
	union {
		__u64 sleeps;	 /* of a running thread: how often it has given up the CPU */
		__u64 waited_ns; /* of any other: since it last ran; 0 if that isn't known */
	};
	struct page_change change; /* in RECORD_TOUCH and RECORD_KILL */
	struct registers registers;
};

/* The thread has not run since the last sample that was taken of it off the CPU. */
struct repeat_record {
	struct record_head head;
	__u32 periods;
	__u32 state;
};

_Static_assert(sizeof(struct record_head) == 64, "records must have no padding");
_Static_assert(sizeof(struct fork_record) == 112, "records must have no padding");
_Static_assert(sizeof(struct code_record) == 32, "records must have no padding");
_Static_assert(sizeof(struct python_frame) == 16, "records must have no padding");
_Static_assert(sizeof(struct sample_record) == 192 + sizeof(struct registers),
	       "records must have no padding");
