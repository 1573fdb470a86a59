/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What both sides know of x86-64. The Makefile puts one architecture's abi.h on the path. */
#pragma once

#include <linux/types.h>

/* The smallest page size: memory is readable, or not, in pieces of at least this. */
#define BASE_PAGE_SIZE 4096UL

/* A function may keep data this far below the stack pointer. */
#define RED_ZONE 128

/*
 * How far above pthread_self() a thread's own data ends, with the C library's first keys. Below
 * those lie the thread-locals, and then the outermost frames of the stack.
 */
#define THREAD_DATA_END 0x600

#define GLIBC_MUTEX_SIZE 40

/* Whether the walkers that need it can read a JIT's machine code. */
#define READS_JIT_CODE true

/* From the thread pointer: where each C library has the pointer to the dynamic thread vector. */
#define DTV_POINTER_GLIBC 8
#define DTV_POINTER_MUSL 8

/* From the thread pointer: the start of the first KiB of static thread-local storage. */
#define STATIC_TLS_START (-1024)

/* The kernel's struct pt_regs. Other code uses only `ip` and `sp`. */
struct registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};
