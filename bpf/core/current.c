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

/* Inlined. As a call it is quicker to verify, but a sample can take a twentieth longer. */
__u64 read_word(const struct target *target, __u64 address)
{
	__u64 word;

	read_memory(target, &word, sizeof(word), address);
	return word;
}

/* Every loop asks at each step, and a return is slow where the kernel guards against speculation.
 */
bool out_of_budget(const struct target *target)
{
	struct budget *budget = (void *)target;

	return budget->reads < 0 && budget_is_spent(budget);
}

struct sample_space *sample_space_of(const struct target *target)
{
	return container_of((void *)target, struct sample_space, budget);
}

struct target_handle target_handle(const struct target *target)
{
	return (struct target_handle){.pointer = sample_space_of(target)};
}

const struct target *target_by_handle(struct target_handle handle, struct target_room *room)
{
	struct sample_space *space = handle.pointer;

	return (void *)&space->budget;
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
