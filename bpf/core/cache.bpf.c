/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/cache.h"

static __always_inline struct code_set *set_of(__u64 id)
{
	return bpf_map_lookup_elem(&sent_code, &(__u32){id % CODE_SETS});
}

__noinline int code_was_sent(__u64 id)
{
	struct code_set *set = set_of(id);

	for (int way = 0; set && way < CODE_WAYS; way++)
		if (set->ways[way] == id + control.code_epoch)
			return true;
	return false;
}

__noinline int note_code_sent(__u64 id, __u32 epoch)
{
	struct code_set *set = set_of(id);

	if (set)
		set->ways[at_most(bpf_get_prandom_u32() % CODE_WAYS, CODE_WAYS - 1)] = id + epoch;
	return 0;
}
