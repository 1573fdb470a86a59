/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What differs between architectures, besides abi.h. Each has a file here that defines these. */
#pragma once

#include "abi.h"
#include "lib/kernel.h"
#include "lib/memory.h"
#include "records.h"

struct bpf_perf_event_data;

/* The register through which a thread finds its variables. Its stack ends below that address. */
__u64 thread_pointer(struct task_struct *task);

/* What pthread_self() returns, with glibc and with musl. 0 if a main thread's can't be told yet. */
__u64 thread_ident(const struct target *target, struct task_struct *task);

/* The address that the task is waiting on, if it is in futex(). Otherwise 0. */
__u64 awaited_futex(const struct registers *registers);

struct system_call {
	long number; /* -1 if a 32-bit program makes it, which numbers them otherwise */
	__u64 arguments[4];
};

/* The one that a task is leaving. */
struct system_call system_call_of(const struct registers *registers);

bool interrupted_kernel(struct bpf_perf_event_data *event);

/* The kernel's stack, from the leaf on. Returns its size in bytes, or an error. */
long interrupted_stack(struct bpf_perf_event_data *event, __u64 frames[static MAX_KERNEL_FRAMES]);

/* Go keeps the running goroutine in a register, and in a thread-local variable at this address. */
__u64 goroutine_register(const struct registers *registers);
__u64 goroutine_variable(__u64 thread_pointer);
