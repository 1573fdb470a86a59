/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Loops, bounds and calls that the verifier can follow, and that are plain C elsewhere.
 *
 * Linux 6.1 allows a chain of calls 8 frames and 512 bytes of stack, and its global functions take
 * only numbers and pointers to memory of a fixed size. So only *.bpf.c become objects. The other
 * files are compiled apart to bitcode, and a program inlines what it calls of them. A __noinline
 * function keeps its locals out of its caller's frame. It has to be static, or its BTF would
 * promise a global function that the object lacks. lib/apart.h has those of the walkers.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#include "abi.h"
#include "fingerprint.h"

#ifdef __bpf__
#include "lib/kernel.h"
#define repeat(times, step, context) bpf_loop(times, step, context, 0)
__u64 hash_buffer(const struct words *words, __u64 count);
#else
#define repeat(times, step, context) \
	for (__u32 turn_ = 0; turn_ < (times) && (step)(turn_, context) == LOOP_CONTINUE; turn_++)
#define __noinline
#define hash_buffer hash_words
#endif

enum {
	LOOP_CONTINUE,
	LOOP_BREAK,
};

/*
 * The smaller of the two, in a way that the verifier can follow. Left alone, clang drops a bound
 * that it can prove, or tests one register and uses another.
 */
static inline __u64 at_most(__u64 value, __u64 limit)
{
	asm volatile("" : "+r"(value));
	if (value > limit)
		value = limit;
	asm volatile("" : "+r"(value));
	return value;
}

/*
 * For an index that is below a power of two already, where only the verifier doubts it. A branch
 * takes Linux 7.3 as long to verify as ten other instructions, at every start.
 */
static inline __u64 wrapped(__u64 index, __u64 power_of_two)
{
	asm volatile("" : "+r"(index));
	return index & (power_of_two - 1);
}
