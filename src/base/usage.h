/* The CPU time of brood and of its helpers, running or ended. Any thread may call these. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Counts this child's time as it goes, rather than once it is reaped. */
void usage_add_child(pid_t pid);

/* It never goes down. */
uint64_t usage_cpu_ns(void);
