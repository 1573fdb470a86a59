/* The CPU time of brood and of its helpers, running or ended. Any thread may call these. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Counts this child's time as it goes, rather than once it is reaped. */
void usage_add_child(pid_t pid);

/* That of one process, or 0 if it is gone. */
uint64_t process_cpu_ns(pid_t pid);

/* It never goes down. */
uint64_t usage_cpu_ns(void);
