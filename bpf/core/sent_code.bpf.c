/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which code the daemon has been sent. Code whose entry is lost is sent again. */
#include "core/send.h"

static __u64 way_for(__u64 key, __u32 epoch, __u8 site)
{
	return (key + epoch) * CODE_SENT + site;
}

static struct code_set *code_set_of(__u64 id)
{
	return bpf_map_lookup_elem(&sent_code, &(__u32){id % CODE_SETS});
}

static int sent_in(__u32 epoch, __u64 id)
{
	struct code_set *set = code_set_of(id);

	for (int way = 0; set && way < CODE_WAYS; way++)
		if ((set->ways[way] ^ way_for(id, epoch, 0)) < CODE_SENT)
			return CODE_SENT | (__u8)set->ways[way];
	return 0;
}

__noinline int code_was_sent(__u64 id)
{
	return sent_in(control.code_epoch, id);
}

__noinline int note_code_sent(__u64 id, __u32 epoch, __u32 site)
{
	struct code_set *set = code_set_of(id);

	if (set)
		set->ways[wrapped(bpf_get_prandom_u32(), CODE_WAYS)] = way_for(id, epoch, site);
	return 0;
}

static struct alias_set *alias_set_of(__u64 alias)
{
	return bpf_map_lookup_elem(&code_aliases, &(__u32){alias % ALIAS_SETS});
}

__noinline int find_alias(__u64 alias, struct sent_code *ret)
{
	const volatile struct alias_set *set = alias_set_of(alias);

	for (int way = 0; set && ret && way < ALIAS_WAYS; way++) {
		ret->id = set->ways[way].id;
		ret->site = set->ways[way].check ^ way_for(alias ^ ret->id, control.code_epoch, 0);
		if (ret->site < CODE_SENT)
			return true;
	}
	return false;
}

__noinline int note_alias(__u64 alias, __u64 id)
{
	struct alias_set *set = alias_set_of(alias);
	__u32 epoch = *(volatile __u32 *)&control.code_epoch;
	int sent = sent_in(epoch, id);

	if (set && sent)
		set->ways[wrapped(bpf_get_prandom_u32(), ALIAS_WAYS)] =
			(struct alias){way_for(alias ^ id, epoch, sent), id};
	return 0;
}
