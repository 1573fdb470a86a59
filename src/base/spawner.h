/*
 * The process that makes helpers, and the life of a helper.
 *
 * The spawner is forked while brood has one thread and nothing open, and it never touches a target.
 * So a helper inherits no held lock, and none of brood's output, folder lock or BPF objects.
 * Helpers share the spawner's table of descriptors, and are children of brood itself.
 */
#pragma once

#include <sys/types.h>

#include "base/helper.h"

/* On a helper's socket, each is followed by `size` bytes. */
struct request_head {
	helper_job *job;
	size_t size;
};

struct reply_head {
	long result;
	size_t size;
};

/* As fork(), but with one table of descriptors for both, and any further CLONE_ flags. */
pid_t fork_sharing_files(int flags);

struct spawner {
	pid_t pid;
	int socket;
	int pidfd; /* a death closes no socket, since that is in the shared table */
};

int spawner_start(struct spawner *ret);

/* Returns the PID of a new helper, and brood's end of its socket. -EPIPE if the spawner is dead. */
pid_t spawner_spawn(const struct spawner *spawner, unsigned slot, int *ret_socket);
