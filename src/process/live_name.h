/* What to call a running process that no tracker follows. */
#pragma once

#include <sys/types.h>

/* New printable text. `tid` is a thread of it that is alive. */
char *process_live_name(pid_t pid, pid_t tid);
