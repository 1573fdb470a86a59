/* What ends a run: a signal, or the end of the last process that was named. */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

#include "base/alloc.h"

struct exit_watch;

/* Blocks SIGINT, SIGTERM, SIGHUP and SIGPIPE, so it must come before any thread starts. */
int exit_watch_new(struct exit_watch **ret);
void exit_watch_free(struct exit_watch *watch);
DEFINE_CLEANUP(struct exit_watch *, exit_watch_free);

/* Blocks one more, and watches for it. */
void exit_watch_add_signal(struct exit_watch *watch, int signal);

/* -ESRCH if it isn't running, -EINVAL if it is only a thread. */
int exit_watch_add_process(struct exit_watch *watch, pid_t pid);

/* Readable when there is something for the next two to find. */
int exit_watch_fd(const struct exit_watch *watch);

/* Takes one signal that has arrived, if any has. */
bool exit_watch_take_signal(struct exit_watch *watch, struct signalfd_siginfo *signal);

/* Whether there were processes to watch, and all have ended. */
bool exit_watch_all_ended(struct exit_watch *watch);
