/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Loops and bounds that the verifier can follow, and that are plain C elsewhere. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#include "abi.h"
#include "fingerprint.h"

/*
 * Linux 6.1 allows a chain of calls 8 frames and 512 bytes of stack. So the build inlines all calls
 * but those to __noinline functions, whose frames then don't add up. Those have to be static, or
 * their BTF would promise a global function that the object lacks.
 */
#ifdef __bpf__
#include "core/kernel.h"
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
