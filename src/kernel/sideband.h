/* perf's records of what processes map: read from each CPU's buffer, and put back in order. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/array.h"
#include "proc/maps.h"

struct mapping_event {
	uint64_t time;
	pid_t pid, tid;
	bool is_exec; /* all that was mapped is gone; there is no entry */
	struct map_entry entry;
};

typedef void mapping_handler(void *context, const struct mapping_event *event);

/* A zeroed one is empty. */
struct sideband {
	ARRAY(struct mapping_event) events;
	size_t delivered;
	bool sorted;
	uint64_t lost, throttled; /* counts so far */
};

/* Asks a perf event for these records. */
void sideband_configure(struct perf_event_attr *attributes, size_t buffer_size);

/* Empties one CPU's buffer. */
void sideband_collect(struct sideband *sideband, struct perf_event_mmap_page *buffer);

/* Passes on the events up to a time, oldest first. */
void sideband_deliver(struct sideband *sideband, uint64_t until, mapping_handler *handle,
		      void *context);

void sideband_clear(struct sideband *sideband);
