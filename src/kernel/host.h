/* Whether this host can be profiled, and what to change if not. The caller frees each message. */
#pragma once

#include "kernel/event.h"

/* What can be seen to stand in the way before trying, or NULL. */
char *host_obstacle(void);

/* The same for wall mode, which needs more. */
char *host_wall_obstacle(void);

/* Why sampling could hang this kernel, or NULL. */
char *host_hazard(void);

/* The obstacle that leaves no room even to look at processes: too few descriptors or bytes. */
char *host_shortage(void);

/* What brood will miss for want of a lesser privilege, or NULL. */
char *host_shortcoming(void);

/* Explains a negative errno from loading or attaching the BPF programs. */
char *host_explain_bpf(int error);

/* Explains a negative errno from opening a perf event. */
char *host_explain_perf(int error, const struct event *event);
