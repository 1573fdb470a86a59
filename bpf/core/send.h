/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Sends samples and code, parts of which come straight from the target's memory. */
#pragma once

#include "core/sample.h"

#define CODE_SETS 8192
#define CODE_WAYS 8
#define ALIAS_SETS 8192
#define ALIAS_WAYS 4

/* Each is an id plus the epoch in which its code was sent, and in the lowest byte its site. */
struct code_set {
	__u64 ways[CODE_WAYS];
};

DEFINE_MAP(sent_code, ARRAY, __u32, struct code_set, CODE_SETS, 0);

/* Two CPUs may write one at once. The check has the id mixed in, so half of each matches nothing.
 */
struct alias_set {
	struct alias {
		__u64 check; /* like a way of a code_set */
		__u64 id;
	} ways[ALIAS_WAYS];
};

DEFINE_MAP(code_aliases, ARRAY, __u32, struct alias_set, ALIAS_SETS, 0);

/* Only once the record is in the ring buffer, or another CPU's sample could overtake it. */
int note_code_sent(__u64 id, __u32 epoch, __u32 site);

bool send_sample(const struct target *target, struct sample_space *space, bool urgent);

/* Whoever defines read_memory() also says how a record gets into the ring buffer. */
bool open_record(const struct target *target, struct bpf_dynptr *record, __u32 size);
bool submit_record(const struct target *target, struct bpf_dynptr *record, __u64 size, __u64 flags);
void discard_record(struct bpf_dynptr *record);

/* For current.c: starts the budget, and returns the task that the program runs in as a target. */
const struct target *current_target(struct budget *budget, __u64 now);
