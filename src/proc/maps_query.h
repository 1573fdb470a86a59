/* Linux 6.11's PROCMAP_QUERY, which spares the kernel spelling out mappings that aren't code. */
#pragma once

#include "proc/maps.h"

/*
 * As maps_read(), from an open /proc/PID/maps. -EOPNOTSUPP, with nothing visited, if the kernel is
 * older or a security policy refuses the call.
 */
int maps_query(int fd, map_visitor *visit, void *context);
