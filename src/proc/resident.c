#include "proc/resident.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "proc/maps.h"
#include "proc/proc.h"

#define PAGES_AT_ONCE 4096
#define SPARSEST 16

struct survey {
	int pagemap, error;
	uint64_t page_size;
	uint64_t resident_left, mapped_left; /* in pages */
	span_list *spans;
};

static void add_page(span_list *spans, uint64_t start, uint64_t end)
{
	if (spans->count && spans->items[spans->count - 1].end == start)
		spans->items[spans->count - 1].end = end;
	else
		array_push(spans, (struct span){start, end});
}

static int survey_pages(struct survey *survey, uint64_t first, size_t count)
{
	uint64_t entries[PAGES_AT_ONCE], size = survey->page_size;
	ssize_t wanted = (ssize_t)(count * sizeof(*entries));

	if (count > survey->mapped_left)
		return -E2BIG;
	survey->mapped_left -= count;
	if (pread(survey->pagemap, entries, wanted, (off_t)(first * sizeof(*entries))) != wanted)
		return -EIO;
	for (size_t i = 0; i < count; i++) {
		if (!(entries[i] & PAGE_PRESENT))
			continue;
		if (!survey->resident_left--)
			return -E2BIG;
		add_page(survey->spans, (first + i) * size, (first + i + 1) * size);
	}
	return 0;
}

static void survey_mapping(void *context, const struct map_entry *entry)
{
	struct survey *survey = context;
	uint64_t end = entry->end / survey->page_size;

	for (uint64_t page = entry->start / survey->page_size;
	     !entry->file.inode && page < end && !survey->error; page += PAGES_AT_ONCE)
		survey->error = survey_pages(survey, page, MIN(end - page, PAGES_AT_ONCE));
}

int resident_spans(pid_t tid, uint64_t most, span_list *spans)
{
	autoclose int pagemap = proc_open(tid, "pagemap", O_RDONLY);
	uint64_t page_size = getpagesize(), pages = most / page_size;
	struct survey survey = {pagemap, 0, page_size, pages, SPARSEST * pages, spans};

	if (pagemap < 0)
		return pagemap;
	return maps_read_private(tid, survey_mapping, &survey) ?: survey.error;
}
