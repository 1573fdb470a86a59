/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reading the memory of the task that the program runs in. A missing page is not waited for. */
#include "core/send.h"

/* Such a target is no more than its budget. */
const struct target *current_target(struct budget *budget, __u64 now)
{
	budget_start(budget, now + NS_IN_INTERRUPT);
	return (void *)budget;
}

bool read_memory(const struct target *target, void *out, __u32 size, __u64 address)
{
	return budget_charge((void *)target, size, bpf_probe_read_user(out, size, (void *)address));
}

bool out_of_budget(const struct target *target)
{
	return budget_is_spent((void *)target);
}

bool open_record(const struct target *target, struct bpf_dynptr *record, __u32 size)
{
	if (bpf_ringbuf_reserve_dynptr(&ring, size, 0, record) == 0)
		return true;
	discard_record(record);
	return false;
}

bool submit_record(const struct target *target, struct bpf_dynptr *record, __u64 size, __u64 flags)
{
	bpf_ringbuf_submit_dynptr(record, flags);
	return true;
}

void discard_record(struct bpf_dynptr *record)
{
	bpf_ringbuf_discard_dynptr(record, BPF_RB_NO_WAKEUP);
}
