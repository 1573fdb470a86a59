/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the x86-64 code that PyPy's JIT has written says, where its records are silent. */
#include "runtimes/pypy/parts.h"

#define AFTER_CALL_BYTES 48
#define SLOW_PATH_TAIL_BYTES 32

/* Instructions as little-endian words, each with the mask of the bytes that are fixed. */
#define JUMP_BACK 0xff000000e9, 0xff000000ff	   /* jmp -N */
#define SKIP_RESULT 0x48408b4804eb, 0xffffffffffff /* jmp 1f; mov 72(%rax), %rax; 1: */
#define CALL 0xd0ff, 0xf8ff			   /* call *%REG */
#define BRANCH 0x800f, 0xf0ff			   /* jCC N */

__u64 trace_frame_bytes(void)
{
	return 192;
}

/* A trace that is not the leaf is in a call, before which it may have pushed one word. */
STEP(try_return_address, pypy_walk, walk, index)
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

void find_place(const struct pypy_walk *walk)
{
	repeat_step(2, try_return_address, walk);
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

STEP(match_step, pypy_walk, walk, index)
{
	struct excerpt *excerpt = &walk->space->excerpt;

	if (is_code(excerpt_word(excerpt, excerpt->at), excerpt->pattern, excerpt->mask))
		return LOOP_BREAK;
	excerpt->at++;
	return LOOP_CONTINUE;
}

/* Leaves the excerpt's `at` at the first match. */
static bool excerpt_has(const struct pypy_walk *walk, __u64 pattern, __u64 mask)
{
	struct excerpt *excerpt = &walk->space->excerpt;

	excerpt->pattern = pattern;
	excerpt->mask = mask;
	excerpt->at = 0;
	repeat_step(excerpt->size, match_step, walk);
	return excerpt->at < excerpt->size;
}

__u64 home_of_call(const struct pypy_walk *walk, __u64 offset)
{
	const struct excerpt *excerpt = &walk->space->excerpt;
	__u64 home;

	open_excerpt(walk, offset, SLOW_PATH_TAIL_BYTES);
	if (!excerpt_has(walk, JUMP_BACK))
		return offset - 1;
	home = offset + excerpt->at + 5 + (__s32)excerpt_word(excerpt, excerpt->at + 1);
	return home - 1 < offset ? home - 1 : offset - 1;
}

bool returns_from_helper(const struct pypy_walk *walk, __u64 offset)
{
	open_excerpt(walk, offset, AFTER_CALL_BYTES);
	return excerpt_has(walk, SKIP_RESULT);
}

bool is_branch(const struct pypy_walk *walk, __u64 offset)
{
	return is_code(word_at(walk, walk->space->trace.start + offset - 2), BRANCH);
}

bool may_have_call(const struct pypy_walk *walk, __u64 offset, __u64 size)
{
	open_excerpt(walk, offset, size);
	return size > EXCERPT_BYTES || excerpt_has(walk, CALL);
}
