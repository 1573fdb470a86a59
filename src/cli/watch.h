/* What ends a run: a signal, or the end of the last process that was named. */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

#include "base/alloc.h"

struct watch;

/* Blocks SIGINT, SIGTERM, SIGHUP and SIGPIPE, so it must come before any thread starts. */
int watch_new(struct watch **ret);
void watch_free(struct watch *watch);
DEFINE_CLEANUP(struct watch *, watch_free);

/* -ESRCH if it isn't running, -EINVAL if it is only a thread. */
int watch_process(struct watch *watch, pid_t pid);

/* Readable when there is something for the next two to find. */
int watch_fd(const struct watch *watch);

/* Takes one signal that has arrived, if any has. */
bool watch_take_signal(struct watch *watch, struct signalfd_siginfo *signal);

/* Whether there were processes to watch, and all have ended. */
bool watch_all_ended(struct watch *watch);
