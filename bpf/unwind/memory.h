/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The interface that the walkers are written against. Each user of a walker defines the functions
 * declared here, so the same code runs in a BPF program and, as plain C, in tests and fuzzers.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#include "fingerprint.h"

#ifdef __bpf__
#include "lib/kernel.h"
#define repeat(times, step, context) bpf_loop(times, step, context, 0)
__u64 hash_buffer(const struct words *words, __u64 count);
#else
#include <sys/cdefs.h>
#define repeat(times, step, context) \
	for (__u32 turn_ = 0; turn_ < (times) && (step)(turn_, context) == LOOP_CONTINUE; turn_++)
#define hash_buffer hash_words
#endif

#define PAGE_SIZE 4096UL

enum {
	LOOP_CONTINUE,
	LOOP_BREAK,
};

/* Whose memory is read. Its contents are up to whoever defines read_memory(). */
struct target;

/* Reads all of it, or fills `out` with zeros and returns false. */
static __always_inline bool read_memory(const struct target *target, void *out, __u32 size,
					__u64 address);

/* 0 if it can't be read. */
static __always_inline __u64 read_word(const struct target *target, __u64 address)
{
	__u64 word;

	read_memory(target, &word, sizeof(word), address);
	return word;
}

/*
 * The smaller of the two, in a way that the verifier can follow. Left alone, clang drops a bound
 * that it can prove, or tests one register and uses another.
 */
static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	asm volatile("" : "+r"(value));
	if (value > limit)
		value = limit;
	asm volatile("" : "+r"(value));
	return value;
}
