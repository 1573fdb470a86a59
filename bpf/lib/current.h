/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reading the memory of the interrupted task. A missing page is not waited for. */
#pragma once

#include "unwind/memory.h"

struct target {
	char unused;
};

static __always_inline bool read_memory(const struct target *target, void *out, __u32 size,
					__u64 address)
{
	return bpf_probe_read_user(out, size, (void *)address) == 0;
}
