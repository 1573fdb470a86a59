/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the x86-64 code that PyPy's JIT has written says, where its code map is silent or wrong. */
#pragma once

#include "unwind/pypy_space.h"

/* The C frame of a trace, with the return address. */
#define TRACE_FRAME_BYTES 192

/* The most code between a call to a trace, or to its helper, and the next operation. */
#define CALL_TAIL_BYTES 190
#define HELPER_TAIL_BYTES 110

#define MAX_CONSTANT_ROWS 1024
#define ROW_BYTES 16
#define AFTER_CALL_BYTES 48
#define SLOW_PATH_TAIL_BYTES 32
#define FINISH_BYTES 144

/* Instructions as little-endian words, each with the mask of the bytes that are fixed. */
#define JUMP_BACK 0xff000000e9, 0xff000000ff	      /* jmp -N */
#define SKIP_RESULT 0x48408b4804eb, 0xffffffffffff    /* jmp 1f; mov 72(%rax), %rax; 1: */
#define CHECK_DEPTH 0x407d8148, 0xffffffff	      /* cmpq $N, 64(%rbp) */
#define IF_LESS 0x8c0f, 0xffff			      /* jl N */
#define RETURN 0xc3000000b8c48148, 0xffffffffffffffff /* add $184, %rsp; ret */
#define RETURN_CONSTANT 0x485d894c, 0xffffffff	      /* mov %r11, 72(%rbp) */
#define SET_SCRATCH 0xbb49, 0xffff		      /* movabs $N, %r11 */
#define ADD_TO_SCRATCH 0x9b8d4d, 0xffffff	      /* lea N(%r11), %r11 */
#define ADD_BYTE_TO_SCRATCH 0x5b8d4d, 0xffffff	      /* the same with a short N */
#define CALL_SCRATCH 0xd3ff41, 0xffffff		      /* call *%r11 */

static __always_inline bool is_code(__u64 word, __u64 pattern, __u64 mask)
{
	return (word & mask) == pattern;
}

static __always_inline __u64 window_word(const struct window *window, __u64 offset)
{
	__u64 word;

	__builtin_memcpy(&word, &window->bytes[at_most(offset, WINDOW_BYTES + WORD_BYTES)],
			 sizeof(word));
	return word;
}

/* Reads no further than the trace goes. */
static __always_inline void open_window(const struct pypy_walk *walk, __u64 offset, __u64 size)
{
	struct pypy_space *space = walk->space;

	size = at_most(at_most(size, space->trace.size - offset), WINDOW_BYTES);
	read_memory(walk->target, space->window.bytes, size, space->trace.start + offset);
	space->window.size = size;
}

static long match_step(__u32 index __attribute__((unused)), struct pypy_walk *walk)
{
	struct window *window = &walk->space->window;

	if (is_code(window_word(window, window->at), window->pattern, window->mask))
		return LOOP_BREAK;
	window->at++;
	return LOOP_CONTINUE;
}

/* Leaves the window's `at` at the first match. */
static __always_inline bool window_has(struct pypy_walk *walk, __u64 pattern, __u64 mask)
{
	struct window *window = &walk->space->window;

	window->pattern = pattern;
	window->mask = mask;
	window->at = 0;
	repeat(window->size, match_step, walk);
	return window->at < window->size;
}

/*
 * Calls into the collector stand at a trace's end, outside the range of the function that
 * allocates, and jump back. Given the offset of a return address, says where the call belongs.
 */
static __always_inline __u64 home_of_call(struct pypy_walk *walk, __u64 offset)
{
	const struct window *window = &walk->space->window;
	__u64 home;

	open_window(walk, offset, SLOW_PATH_TAIL_BYTES);
	if (!window_has(walk, JUMP_BACK))
		return offset - 1;
	home = offset + window->at + 5 + (__s32)window_word(window, window->at + 1);
	return home - 1 < offset ? home - 1 : offset - 1;
}

/* Whether this is the return from the helper that interprets the rest of a trace that gave up. */
static __always_inline bool returns_from_helper(struct pypy_walk *walk, __u64 offset)
{
	open_window(walk, offset, AFTER_CALL_BYTES);
	return window_has(walk, SKIP_RESULT);
}

static long call_step(__u32 index, struct pypy_walk *walk)
{
	struct window *window = &walk->space->window;
	__u64 word = window_word(window, index);

	if (index < window->at)
		return LOOP_CONTINUE;
	if (is_code(word, SET_SCRATCH)) {
		window->scratch_register = window_word(window, index + 2);
		window->at = index + 10;
	} else if (is_code(word, ADD_TO_SCRATCH)) {
		window->scratch_register += (__s32)(word >> 24);
		window->at = index + 7;
	} else if (is_code(word, ADD_BYTE_TO_SCRATCH)) {
		window->scratch_register += (__s8)(word >> 24);
	} else if (is_code(word, CALL_SCRATCH)) {
		window->call_before = window->last_call;
		window->last_call = window->scratch_register;
	}
	return LOOP_CONTINUE;
}

/* Leaves in the window where the last two calls before this offset lead. */
static __always_inline void follow_calls(struct pypy_walk *walk, __u64 offset)
{
	struct window *window = &walk->space->window;
	__u64 size = at_most(offset, WINDOW_BYTES);

	open_window(walk, offset - size, size);
	window->scratch_register = window->last_call = window->call_before = window->at = 0;
	repeat(window->size, call_step, walk);
}

enum ending {
	ENDING_JUMP,	/* to the head of a loop, in the outermost function */
	ENDING_RETURN,	/* from the outermost function */
	ENDING_UNKNOWN, /* or anywhere, since the trace grew too long */
};

/* A bridge starts with its constants. Its first instruction jumps to the first byte past its last.
 */
static long constants_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 offset = (__u64)index * ROW_BYTES, jump;

	space->steps++;
	if (!is_code(word_at(walk, space->trace.start + offset), CHECK_DEPTH))
		return LOOP_CONTINUE;
	jump = word_at(walk, space->trace.start + offset + 8);
	if (is_code(jump, IF_LESS))
		space->window.at = offset + 14 + (__s32)(jump >> 16);
	return LOOP_BREAK;
}

static __always_inline enum ending bridge_ending(struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 end, size;

	space->window.at = 0;
	repeat(at_most(space->trace.size / ROW_BYTES, MAX_CONSTANT_ROWS), constants_step, walk);
	end = space->window.at;
	if (!end || end > space->trace.size)
		return ENDING_UNKNOWN;
	size = at_most(end, FINISH_BYTES);
	open_window(walk, end - size, size);
	if (!window_has(walk, RETURN))
		return ENDING_JUMP;
	return window_has(walk, RETURN_CONSTANT) ? ENDING_UNKNOWN : ENDING_RETURN;
}
