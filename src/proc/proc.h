/*
 * Reading /proc. The kernel also answers for a thread's ID where these take a PID.
 *
 * status, statm, comm and cgroup never keep a reader waiting. Whatever else belongs to a target is
 * for a helper to read.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

#define PAGE_PRESENT (UINT64_C(1) << 63) /* in /proc/PID/pagemap */

typedef ARRAY(pid_t) pid_list;

bool pid_list_has(const pid_list *pids, pid_t wanted);

/* Opens /proc/PID/NAME, close-on-exec. Returns the descriptor or a negative errno. */
int proc_open(pid_t pid, const char *name, int flags);

/* Reads up to `size` bytes of /proc/PID/NAME. Returns how many, or a negative errno. */
ssize_t proc_read(pid_t pid, const char *name, void *buffer, size_t size);

/* The start of /proc/PID/cmdline, by way of a helper. */
ssize_t proc_arguments(pid_t pid, void *buffer, size_t size);

/* Whether /proc shows brood's own PID namespace, without which its PIDs mean other processes. */
bool proc_is_ours(void);

/* Every process, in the order of their PIDs. */
int proc_list(pid_list *pids);

/* A thread of the process that has an address space, since the main one may have ended. */
pid_t proc_live_thread(pid_t pid);

/* The last number on the line with this key, such as "PPid:", in /proc/PID/status. */
int proc_status_number(pid_t pid, const char *key, int base, uint64_t *number);

/* Of a line in kB, such as "RssAnon:". 0 if there is none. */
uint64_t proc_status_bytes(pid_t pid, const char *key);

/* The PID that a process has in its own namespace, or 0. */
pid_t proc_own_pid(pid_t pid);

/* Copies from a process, which doesn't notice. All of it, or a negative errno. For a helper. */
int proc_read_memory(pid_t pid, uint64_t address, void *out, size_t size);

/*
 * The same through the process's open file `mem`, which is slower. But the kernel pins the pages
 * that the first reads, and for that gives the process its own copy of each that it still shares
 * since a fork.
 */
int proc_read_memory_file(pid_t pid, int mem, uint64_t address, void *out, size_t size);

/* The first by way of a helper, and -EAGAIN if a page would first have to be fetched. */
int proc_read_resident(pid_t pid, uint64_t address, void *out, size_t size);
