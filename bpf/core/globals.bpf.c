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

static struct code_set *set_of(__u64 id)
{
	return bpf_map_lookup_elem(&sent_code, &(__u32){id % CODE_SETS});
}

static __u64 way_for(__u64 id, __u32 epoch, __u8 site)
{
	return (id + epoch) * CODE_SENT + site;
}

__noinline int code_was_sent(__u64 id)
{
	struct code_set *set = set_of(id);

	for (int way = 0; set && way < CODE_WAYS; way++)
		if ((set->ways[way] ^ way_for(id, control.code_epoch, 0)) < CODE_SENT)
			return CODE_SENT | (__u8)set->ways[way];
	return 0;
}

__noinline int note_code_sent(__u64 id, __u32 epoch, __u32 site)
{
	struct code_set *set = set_of(id);

	if (set)
		set->ways[at_most(bpf_get_prandom_u32() % CODE_WAYS, CODE_WAYS - 1)] =
			way_for(id, epoch, site);
	return 0;
}
