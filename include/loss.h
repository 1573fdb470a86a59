/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Every way to lose a sample or a part of one: its counter, its name in profiles, its meaning. */
#pragma once

/* A meaning follows a count. Braces hold the ending of a plural, or `one|many`. */
/* clang-format off */
#define LOSSES(X) \
	X(RING_FULL, "ring_full", "sample{s} dropped because brood fell behind") \
	X(THROTTLED, "throttled", "pause{s} that the kernel imposed on sampling") \
	X(TIMER_LATE, "timer_late", "sample{s} that the timer skipped by firing late") \
	X(PROCESS_TABLE_FULL, "process_table_full", "time{s} a process could not be followed") \
	X(PROCESS_EVENT, "process_event_lost", "{fork, exec or exit|forks, execs and exits} that brood did not hear of") \
	X(MAPPING_EVENT, "mapping_event_lost", "mapping{s} that brood did not hear of") \
	X(CONTAINER_NAME, "container_name", "sample{s} of a container whose name could not be found") \
	X(PROFILE_FULL, "profile_full", "sample{s} counted without a stack, the profile being full") \
	X(UNWRITTEN, "unwritten", "earlier sample{s} dropped while the output folder could not be written") \
	X(PROFILE_SKIPPED, "profile_skipped", "stored profile{s} that could not be joined") \
	X(THREAD_TABLE_FULL, "thread_table_full", "time{s} a waiting thread could not be followed") \
	X(TIMELINE, "timeline", "sample{s} left out of the timeline, its disk being full") \
	X(WALL_TORN, "wall_torn", "sample{s} of {a thread|threads} that moved on before {its|their} stack could be read") \
	X(WALL_STUCK, "wall_stuck", "sample{s} of {a process|processes} whose memory did not answer") \
	X(STALLED, "stalled", "stack{s} that {lacks|lack} frames because a file or memory did not answer") \
	X(PYTHON_NEW, "python_new", "sample{s} taken before {its|their} interpreter was first read") \
	X(PYTHON_UNSUPPORTED, "python_unsupported", "sample{s} of an interpreter that brood cannot read") \
	X(PYTHON_THREAD, "python_thread", "sample{s} whose thread state could not be read") \
	X(PYTHON_FRAME, "python_frame", "sample{s} whose Python frames were unreadable or changing") \
	X(PYTHON_CODE, "python_code", "stack{s} with a Python function that could not be named") \
	X(PYTHON_DEPTH, "python_depth", "stack{s} cut to {its|their} innermost 1,024 Python frames") \
	X(READ_BUDGET, "read_budget", "stack{s} cut because reading {it|them} took too long") \
	X(THREAD_NAME, "thread_name", "thread{s} whose Python name could not be read in time") \
	X(TASK_UNREAD, "task_unread", "sample{s} of {an asyncio task that was|asyncio tasks that were} unreadable or changing") \
	X(TASK_LIST, "task_list", "list{s} of asyncio tasks that {was|were} too long, changing or stuck") \
	X(TASK_LATE, "task_late", "sample{s} of tasks or greenlets for which brood came too late") \
	X(LABEL_MOVED, "label_moved", "sample{s} that {lacks|lack} a label because its rule does not fit the program; see `brood check`") \
	X(LABEL_UNREAD, "label_unread", "sample{s} that {lacks|lack} a label because it was unreadable or changing") \
	X(LABEL_VALUES, "label_values", "sample{s} labelled [other], past 1,000 values of a label") \
	X(GREENLET_UNREAD, "greenlet_unread", "sample{s} of {a greenlet that was|greenlets that were} changing, unreadable or found late") \
	X(GREENLET_LIST, "greenlet_list", "list{s} of greenlets that {was|were} too long, unreadable, or of too old a release") \
	X(NATIVE_CUT, "native_cut", "native stack{s} larger than the part that is copied") \
	X(NATIVE_SHED, "native_shed", "native stack{s} left out because brood fell behind") \
	X(NATIVE_OVERHEAD, "native_overhead", "native stack{s} left out to keep within --max-overhead") \
	X(NATIVE_FILE, "native_file", "native stack{s} that {ends|end} in a file that could not be read") \
	X(NATIVE_RULES, "native_rules", "native stack{s} that {ends|end} in code without unwind rules") \
	X(NATIVE_MEMORY, "native_memory", "native stack{s} that {ends|end} at unreadable or implausible memory") \
	X(KERNEL_CUT, "kernel_cut", "stack{s} cut to {its|their} innermost 127 kernel frames") \
	X(SYMBOLS, "symbols", "file{s} whose symbols or debug information could not be read") \
	X(SYMBOLS_STALLED, "symbols_stalled", "file{s} whose symbols or debug information did not answer") \
	X(NATIVE_ORDER, "native_order", "stack{s} whose native frames could not be placed among Python's") \
	X(PYTHON_ORDER, "python_order", "stack{s} through several interpreters whose calls could not be put in order") \
	X(MEMORY_EVENT, "memory_event_lost", "touch{|es} or release{s} of memory that brood did not hear of") \
	X(MEMORY_TABLE_FULL, "memory_table_full", "sampled page{s} left without a stack, the table being full") \
	X(MEMORY_UNCHECKED, "memory_unchecked", "process{|es} whose pages could not all be checked, and may have been freed")
/* clang-format on */

enum loss {
#define X(id, name, meaning) LOSS_##id,
	LOSSES(X)
#undef X
	LOSS_COUNT
};
