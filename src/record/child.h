/* The COMMAND of `brood record`. It waits, forked, until it is being sampled. Errors are logged. */
#pragma once

#include <sys/types.h>

/* With a COMMAND, whose own status is passed on. These are the ones that env(1) uses. */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

struct child {
	pid_t pid;
	char *path;
	int status; /* -1 until it is known */
	int socket; /* carries the word to go one way, and a failed exec's errno the other */
};

#define CHILD_NONE ((struct child){.status = -1, .socket = -1})

/* Each returns 0, or the exit status for its failure. Under sudo it runs as the calling user. */
int child_prepare(struct child *child, char *const *command);
int child_release(struct child *child);

/* Its exit status as a shell would give it, or -1 if it is still running. */
int child_status(struct child *child);

/* A child that was never released ends by itself. One that was is left alone. */
void child_clear(struct child *child);
