/* A target's file, open in the helpers' table of descriptors. Any thread or helper may use it. */
#pragma once

#include <sys/stat.h>

#include "base/helper.h"

struct held_fd {
	int fd; /* negative for none; means nothing in brood's own table */
	stall_key key;
};

#define HELD_NONE ((struct held_fd){.fd = -1})

/* In a job, from a descriptor that it has opened, or a negative errno. */
struct held_fd held_fd_of(int fd);

/* These return a negative errno on failure, which is -ETIMEDOUT if there is no answer. */
int held_stat(struct held_fd file, struct stat *status);

/* The same in one job, which fails as a whole. */
int held_stat_all(const struct held_fd *files, size_t count, struct stat *statuses);

/* As pread(), for less than 2 GiB. `status` may be NULL, and is taken after the read. */
ssize_t held_read(struct held_fd file, void *out, size_t size, uint64_t offset,
		  struct stat *status);

/* Never waits: brood leaves it to the next held_sweep() at which the file system isn't stalled. */
void held_close(struct held_fd *file);
void held_sweep(void);

/* The one before helpers_stop(). It waits once, however many file systems turn out to stall. */
void held_sweep_last(void);
