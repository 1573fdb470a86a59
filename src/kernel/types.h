/* The kernel's types, as libbpf relocates the BPF programs by them. */
#pragma once

struct btf;

#define KERNEL_TYPES_PATH "/sys/kernel/btf/vmlinux"

/*
 * libbpf goes through all the kernel's types for each one that a program uses, which takes a sixth
 * of a start. This makes a descriptor of that file one of a file with only the namesakes of `used`,
 * and what they contain. If that fails, it stays as it is, and serves as well.
 */
void kernel_types_narrow(int fd, const struct btf *used);
