/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the x86-64 code that PyPy's JIT has written says, where its code map is silent or wrong. */
#include "runtimes/pypy/parts.h"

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

__u64 trace_frame_bytes(void)
{
	return 192;
}

/* A trace that is not the leaf is in a call, before which it may have pushed one word. */
static long try_return_address(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 slot = space->node.value - (index + 1) * WORD_BYTES;

	if (slot < walk->thread->stack_pointer)
		space->place = index ? 0 : walk->thread->instruction_pointer;
	else
		space->place = word_at(walk, slot);
	if (find_trace(walk, space->place))
		return LOOP_BREAK;
	space->place = 0;
	return LOOP_CONTINUE;
}

void find_place(struct pypy_walk *walk)
{
	repeat(2, try_return_address, walk);
}

static bool is_code(__u64 word, __u64 pattern, __u64 mask)
{
	return (word & mask) == pattern;
}

static __u64 excerpt_word(const struct excerpt *excerpt, __u64 offset)
{
	__u64 word;

	__builtin_memcpy(&word, &excerpt->bytes[at_most(offset, EXCERPT_BYTES + WORD_BYTES)],
			 sizeof(word));
	return word;
}

/* Reads no further than the trace goes. */
static void open_excerpt(const struct pypy_walk *walk, __u64 offset, __u64 size)
{
	struct pypy_space *space = walk->space;

	size = at_most(at_most(size, space->trace.size - offset), EXCERPT_BYTES);
	read_memory(walk->target, space->excerpt.bytes, size, space->trace.start + offset);
	space->excerpt.size = size;
}

static long match_step(__u32 index, struct pypy_walk *walk)
{
	struct excerpt *excerpt = &walk->space->excerpt;

	if (is_code(excerpt_word(excerpt, excerpt->at), excerpt->pattern, excerpt->mask))
		return LOOP_BREAK;
	excerpt->at++;
	return LOOP_CONTINUE;
}

/* Leaves the excerpt's `at` at the first match. */
static bool excerpt_has(struct pypy_walk *walk, __u64 pattern, __u64 mask)
{
	struct excerpt *excerpt = &walk->space->excerpt;

	excerpt->pattern = pattern;
	excerpt->mask = mask;
	excerpt->at = 0;
	repeat(excerpt->size, match_step, walk);
	return excerpt->at < excerpt->size;
}

__u64 home_of_call(struct pypy_walk *walk, __u64 offset)
{
	const struct excerpt *excerpt = &walk->space->excerpt;
	__u64 home;

	open_excerpt(walk, offset, SLOW_PATH_TAIL_BYTES);
	if (!excerpt_has(walk, JUMP_BACK))
		return offset - 1;
	home = offset + excerpt->at + 5 + (__s32)excerpt_word(excerpt, excerpt->at + 1);
	return home - 1 < offset ? home - 1 : offset - 1;
}

bool returns_from_helper(struct pypy_walk *walk, __u64 offset)
{
	open_excerpt(walk, offset, AFTER_CALL_BYTES);
	return excerpt_has(walk, SKIP_RESULT);
}

bool is_last_call(const struct pypy_space *space)
{
	return space->nesting.innermost_end - space->nesting.offset <
	       (space->in_helper ? HELPER_TAIL_BYTES : CALL_TAIL_BYTES);
}

static long call_step(__u32 index, struct pypy_walk *walk)
{
	struct excerpt *excerpt = &walk->space->excerpt;
	__u64 word = excerpt_word(excerpt, index);

	if (index < excerpt->at)
		return LOOP_CONTINUE;
	if (is_code(word, SET_SCRATCH)) {
		excerpt->scratch_register = excerpt_word(excerpt, index + 2);
		excerpt->at = index + 10;
	} else if (is_code(word, ADD_TO_SCRATCH)) {
		excerpt->scratch_register += (__s32)(word >> 24);
		excerpt->at = index + 7;
	} else if (is_code(word, ADD_BYTE_TO_SCRATCH)) {
		excerpt->scratch_register += (__s8)(word >> 24);
	} else if (is_code(word, CALL_SCRATCH)) {
		excerpt->call_before = excerpt->last_call;
		excerpt->last_call = excerpt->scratch_register;
	}
	return LOOP_CONTINUE;
}

void follow_calls(struct pypy_walk *walk, __u64 offset)
{
	struct excerpt *excerpt = &walk->space->excerpt;
	__u64 size = at_most(offset, EXCERPT_BYTES);

	open_excerpt(walk, offset - size, size);
	excerpt->scratch_register = excerpt->last_call = excerpt->call_before = excerpt->at = 0;
	repeat(excerpt->size, call_step, walk);
}

/* A bridge starts with its constants. Its first instruction jumps to just past its last. */
static long constants_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 offset = (__u64)index * ROW_BYTES, jump;

	if (out_of_budget(walk->target))
		return LOOP_BREAK;
	if (!is_code(word_at(walk, space->trace.start + offset), CHECK_DEPTH))
		return LOOP_CONTINUE;
	jump = word_at(walk, space->trace.start + offset + 8);
	if (is_code(jump, IF_LESS))
		space->excerpt.at = offset + 14 + (__s32)(jump >> 16);
	return LOOP_BREAK;
}

enum ending bridge_ending(struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 end, size;

	space->excerpt.at = 0;
	repeat(at_most(space->trace.size / ROW_BYTES, MAX_CONSTANT_ROWS), constants_step, walk);
	end = space->excerpt.at;
	if (!end || end > space->trace.size)
		return ENDING_UNKNOWN;
	size = at_most(end, FINISH_BYTES);
	open_excerpt(walk, end - size, size);
	if (!excerpt_has(walk, RETURN))
		return ENDING_JUMP;
	return excerpt_has(walk, RETURN_CONSTANT) ? ENDING_UNKNOWN : ENDING_RETURN;
}
