/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Every way to lose a sample or a part of one: its counter, its name in profiles, its meaning. */
#pragma once

/* clang-format off */
#define LOSSES(X) \
	X(RING_FULL, "ring_full", "samples dropped because brood fell behind") \
	X(THROTTLED, "throttled", "pauses that the kernel imposed on sampling") \
	X(PROCESS_TABLE_FULL, "process_table_full", "times a process could not be followed") \
	X(PROCESS_EVENT, "process_event_lost", "forks, execs and exits that brood did not hear of") \
	X(MAPPING_EVENT, "mapping_event_lost", "mappings that brood did not hear of") \
	X(CONTAINER_NAME, "container_name", "samples of a container whose name could not be found") \
	X(PROFILE_FULL, "profile_full", "samples counted without a stack, the profile being full") \
	X(UNWRITTEN, "unwritten", "earlier samples dropped while the output folder could not be written") \
	X(THREAD_TABLE_FULL, "thread_table_full", "times a waiting thread could not be followed") \
	X(TIMELINE, "timeline", "samples left out of the timeline, its disk being full") \
	X(WALL_TORN, "wall_torn", "samples of threads that ran while their stack was read") \
	X(WALL_STUCK, "wall_stuck", "samples of processes whose memory did not answer") \
	X(PYTHON_NEW, "python_new", "samples taken before their interpreter was first read") \
	X(PYTHON_UNSUPPORTED, "python_unsupported", "samples of an interpreter that brood cannot read") \
	X(PYTHON_THREAD, "python_thread", "samples whose thread state could not be read") \
	X(PYTHON_FRAME, "python_frame", "samples whose Python frames were unreadable or changing") \
	X(PYTHON_CODE, "python_code", "stacks with a Python function that could not be named") \
	X(PYTHON_DEPTH, "python_depth", "stacks cut to their innermost 1,024 Python frames") \
	X(THREAD_NAME, "thread_name", "threads whose Python name could not be read in time") \
	X(TASK_UNREAD, "task_unread", "samples of asyncio tasks that were unreadable or changing") \
	X(TASK_LIST, "task_list", "lists of asyncio tasks that were too long, changing or stuck") \
	X(NATIVE_CUT, "native_cut", "native stacks larger than the part that is copied") \
	X(NATIVE_FILE, "native_file", "native stacks that end in a file that could not be read") \
	X(NATIVE_RULES, "native_rules", "native stacks that end in code without unwind rules") \
	X(NATIVE_MEMORY, "native_memory", "native stacks that end at unreadable or implausible memory") \
	X(SYMBOLS, "symbols", "files whose symbols or debug information could not be read") \
	X(NATIVE_ORDER, "native_order", "stacks whose native frames could not be placed among Python's")
/* clang-format on */

enum loss {
#define X(id, name, meaning) LOSS_##id,
	LOSSES(X)
#undef X
	LOSS_COUNT
};
