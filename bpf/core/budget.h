/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What one sample may read. Each read draws on the budget, and each loop over a target's data ends
 * once it is spent. A read takes 20 ns from the cache and twenty times that from a cold heap, so
 * past the first reads it is the clock that decides.
 */
#pragma once

#include "lib/kernel.h"

#define READS_GRANTED 2048 /* however slow the machine is */
#define READS_BETWEEN_LOOKS 64
#define MOST_LOOKS 1024 /* however fast it is: or a list tied in a ring could end in time */
#define BYTES_PER_READ 256
#define READS_PER_FAULT 8

#define NS_IN_INTERRUPT 800000	/* which leaves time to send the sample */
#define NS_AT_LEISURE 100000000 /* for a program that can be preempted */

struct budget {
	__s64 reads;
	__u64 deadline; /* 0 once it has passed */
	__u64 looks;	/* at the clock */
};

/* Global, so that the verifier walks it once. It would not know a bool to be 0 or 1. */
int budget_is_spent(struct budget *budget);

static inline void budget_start(struct budget *budget, __u64 deadline)
{
	*budget = (struct budget){.reads = READS_GRANTED, .deadline = deadline};
}

static inline void budget_end(struct budget *budget)
{
	*budget = (struct budget){.reads = -1};
}

/* Takes a helper's result, and says whether it is success. No branch, for the verifier's sake. */
static inline bool budget_charge(struct budget *budget, __u32 size, long error)
{
	budget->reads -=
		(__s64)(1 + size / BYTES_PER_READ + ((__u64)error >> 63) * READS_PER_FAULT);
	return error >= 0;
}
