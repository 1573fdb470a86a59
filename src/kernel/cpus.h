/* One perf event on each online CPU: it runs the sampler, and reports what is mapped there. */
#pragma once

#include "kernel/event.h"
#include "kernel/sideband.h"

struct cpus;

/* Opens nothing yet. Each buffer will be added to `epoll_fd`. For no program, pass a negative
 * number. */
struct cpus *cpus_new(const struct event *event, uint64_t period, int program_fd, int epoll_fd);
void cpus_free(struct cpus *cpus);

/* Before the next: each CPU is also to run this program at the end of every page fault. */
void cpus_hook_faults(struct cpus *cpus, int program_fd);

/* Gives an event to each online CPU that has no live one. Returns how many, or a negative errno. */
int cpus_cover(struct cpus *cpus, struct sideband *sideband);

/* Makes each event, present or future, overflow once in this many of its periods. */
void cpus_set_stride(struct cpus *cpus, uint32_t stride);

/* Starts each timer afresh, at a slightly different rate. */
void cpus_retune(struct cpus *cpus);

/* A random moment for that: much later on a quiet host, and for a counter never. */
uint64_t cpus_next_retune(const struct cpus *cpus, uint64_t now, bool is_quiet);

void cpus_collect(struct cpus *cpus, struct sideband *sideband);
