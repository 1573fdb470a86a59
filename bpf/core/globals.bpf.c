/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the programs have one of. The verifier walks a global function once, not at each call. */
#include "core/send.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct settings settings = {};
struct control control = {};
struct viewpoint viewpoint = {};
struct label_tables labelling = {};
__u64 last_serial = 0;

__noinline __u64 hash_buffer(const struct words *words, __u64 count)
{
	return words ? hash_words(words, count) : 0;
}

__noinline int budget_is_spent(struct budget *budget)
{
	if (!budget || budget->reads >= 0)
		return false;
	if (!budget->deadline || ++budget->looks > MOST_LOOKS ||
	    bpf_ktime_get_ns() > budget->deadline) {
		budget_end(budget);
		return true;
	}
	budget->reads = READS_BETWEEN_LOOKS;
	return false;
}
