/* Linux 6.11's PROCMAP_QUERY, which spares the kernel spelling out mappings that aren't code. */
#pragma once

#include "proc/maps.h"

/* As maps_read(), from an open /proc/PID/maps. -ENOTTY, with nothing visited, on older kernels. */
int maps_query(int fd, map_visitor *visit, void *context);
