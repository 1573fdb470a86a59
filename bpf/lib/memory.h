/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reading a target's memory. Whoever links code that does so defines these functions: BPF in
 * core/current.c or core/wall/reader.c, and in plain C the daemon, the tests and the fuzzers.
 */
#pragma once

#include "lib/bounded.h"

/* Whose memory is read. Its contents are up to whoever defines read_memory(). */
struct target;

/* Reads all of it, or fills `out` with zeros and returns false. */
bool read_memory(const struct target *target, void *out, __u32 size, __u64 address);

/* Whether the sample has read as much as it may. Every long loop asks. Once true, it stays so. */
bool out_of_budget(const struct target *target);

/* 0 if it can't be read. */
#ifdef __bpf__
__u64 read_word(const struct target *target, __u64 address);
#else
static inline __u64 read_word(const struct target *target, __u64 address)
{
	__u64 word;

	read_memory(target, &word, sizeof(word), address);
	return word;
}
#endif
