/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What both sides know of arm64. The Makefile puts one architecture's abi.h on the path. */
#pragma once

#include <linux/types.h>

/* The smallest page size: memory is readable, or not, in pieces of at least this. */
#define BASE_PAGE_SIZE 4096UL

/* The ABI has none, but Go keeps its caller's frame pointer just below the stack pointer. */
#define RED_ZONE 16

/*
 * How far above pthread_self() a thread's own data ends: the C library's struct with its first
 * keys, and then the thread-locals. Below them lie the outermost frames of the stack.
 */
#define THREAD_DATA_END 0xc00

#define GLIBC_MUTEX_SIZE 48

/* Whether the walkers that need it can read a JIT's machine code. */
#define READS_JIT_CODE false

/* From the thread pointer: where each C library has the pointer to the dynamic thread vector. */
#define DTV_POINTER_GLIBC 0
#define DTV_POINTER_MUSL (-8)

/* From the thread pointer: the start of the first KiB of static thread-local storage. */
#define STATIC_TLS_START 16

/* The start of the kernel's struct pt_regs. Other code uses only `ip` and `sp`. */
struct registers {
	__u64 x[31], sp, ip, pstate, orig_x0;
	__s32 syscall; /* the number of the one that the thread is in, or -1 */
	__u32 unused;
};
