#include "kernel/sideband.h"

#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "base/cursor.h"

struct mmap2_body {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
};

void sideband_configure(struct perf_event_attr *attributes, size_t buffer_size)
{
	attributes->mmap = attributes->mmap2 = 1;
	attributes->comm = attributes->comm_exec = 1;

	/* Each record ends with its time, on the clock that the BPF programs use. */
	attributes->sample_id_all = attributes->use_clockid = 1;
	attributes->sample_type = PERF_SAMPLE_TIME;
	attributes->clockid = CLOCK_MONOTONIC;

	attributes->watermark = 1;
	attributes->wakeup_watermark = buffer_size / 4;
}

static bool parse_mapping(struct cursor body, struct mapping_event *event)
{
	struct mmap2_body map;
	const char *path;

	if (!cursor_read(&body, &map, sizeof(map)) || !(path = cursor_string(&body)))
		return false;
	event->entry = (struct map_entry){
		.start = map.start,
		.end = map.start + map.size,
		.offset = map.offset,
		.file = {makedev(map.major, map.minor), map.inode},
		.generation = map.generation,
		.path = xstrdup(path),
	};
	return true;
}

static void take_record(struct sideband *sideband, const struct perf_event_header *header)
{
	struct cursor body = cursor_of(header + 1, header->size - sizeof(*header));
	struct mapping_event event = {};
	uint64_t words[2];

	if (body.left < sizeof(words))
		return;
	memcpy(words, body.next, sizeof(words));
	memcpy(&event.time, body.next + body.left - sizeof(event.time), sizeof(event.time));
	event.pid = (pid_t)words[0];
	event.tid = (pid_t)(words[0] >> 32);
	event.is_exec =
		header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC;

	if (header->type == PERF_RECORD_LOST)
		sideband->lost += words[1];
	if (header->type == PERF_RECORD_THROTTLE)
		sideband->throttled++;

	/* A process outside our PID namespace has the PID 0. */
	if (event.pid &&
	    (event.is_exec || (header->type == PERF_RECORD_MMAP2 && parse_mapping(body, &event)))) {
		array_push(&sideband->events, event);
		sideband->sorted = false;
	}
}

void sideband_collect(struct sideband *sideband, struct perf_event_mmap_page *buffer)
{
	const char *data = (const char *)buffer + buffer->data_offset;
	uint64_t head = __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = buffer->data_tail; tail < head;) {
		size_t at = tail % buffer->data_size, before_end = buffer->data_size - at;
		const struct perf_event_header *header = (const void *)(data + at);
		autofree char *joined = NULL;

		if (header->size < sizeof(*header))
			break;
		if (header->size > before_end) {
			joined = xmalloc(header->size);
			memcpy(mempcpy(joined, header, before_end), data,
			       header->size - before_end);
			header = (const void *)joined;
		}
		take_record(sideband, header);
		tail += header->size;
	}
	__atomic_store_n(&buffer->data_tail, head, __ATOMIC_RELEASE);
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct mapping_event *)a)->time,
		       ((const struct mapping_event *)b)->time);
}

void sideband_deliver(struct sideband *sideband, uint64_t until, mapping_handler *handle,
		      void *context)
{
	struct mapping_event *events = sideband->events.items;

	if (!sideband->events.count)
		return;
	if (!sideband->sorted) {
		sideband->events.count -= sideband->delivered;
		memmove(events, events + sideband->delivered,
			sideband->events.count * sizeof(*events));
		sideband->delivered = 0;
		array_sort(&sideband->events, compare_times);
		sideband->sorted = true;
	}
	while (sideband->delivered < sideband->events.count &&
	       events[sideband->delivered].time <= until) {
		struct mapping_event *event = &events[sideband->delivered++];

		handle(context, event);
		free((void *)event->entry.path);
	}
}

void sideband_clear(struct sideband *sideband)
{
	for (size_t i = sideband->delivered; i < sideband->events.count; i++)
		free((void *)sideband->events.items[i].entry.path);
	array_free(&sideband->events);
	sideband->delivered = 0;
}
