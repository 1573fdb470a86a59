/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

#include "lib/kernel.h"

/*
 * Weak, so that the linker merges each program's definition. A map that a program's own file has
 * not seen would become static, which libbpf refuses: so those that *.c files use are in headers.
 */
#define MAP_ATTRIBUTES __weak __attribute__((section(".maps")))

#define DEFINE_MAP(name, kind, key_type, value_type, entries, flags) \
	struct {                                                     \
		__uint(type, BPF_MAP_TYPE_##kind);                   \
		__type(key, key_type);                               \
		__type(value, value_type);                           \
		__uint(max_entries, entries);                        \
		__uint(map_flags, flags);                            \
	} name MAP_ATTRIBUTES

/* Without a type, since the kernel takes no BTF for a very large value. */
#define DEFINE_LARGE_ARRAY(name, value_type, entries)   \
	struct {                                        \
		__uint(type, BPF_MAP_TYPE_ARRAY);       \
		__uint(key_size, sizeof(__u32));        \
		__uint(value_size, sizeof(value_type)); \
		__uint(max_entries, entries);           \
	} name MAP_ATTRIBUTES
