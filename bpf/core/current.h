/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reading the memory of the interrupted task. A missing page is not waited for. */
#pragma once

#include "core/budget.h"
#include "core/memory.h"

struct target {
	struct budget *budget;
};

static __always_inline bool read_memory(const struct target *target, void *out, __u32 size,
					__u64 address)
{
	return budget_charge(target->budget, size, bpf_probe_read_user(out, size, (void *)address));
}

static __always_inline bool out_of_budget(const struct target *target)
{
	return budget_is_spent(target->budget);
}
