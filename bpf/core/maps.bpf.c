/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the linked programs must have exactly one of. */
#include "core/maps.h"

#include "core/budget.h"
#include "core/process.h"
#include "fingerprint.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct settings settings = {};
struct control control = {};
struct viewpoint viewpoint = {};
__u64 last_serial = 0;

/* Global, so that the verifier walks its loop once rather than at every call. */
__noinline __u64 hash_buffer(const struct words *words, __u64 count)
{
	return words ? hash_words(words, count) : 0;
}

__noinline int budget_is_spent(struct budget *budget)
{
	if (!budget || budget->reads >= 0)
		return false;
	if (!budget->deadline || bpf_ktime_get_ns() > budget->deadline) {
		budget_end(budget);
		return true;
	}
	budget->reads = READS_BETWEEN_LOOKS;
	return false;
}
