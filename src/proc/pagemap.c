#include "proc/pagemap.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/helper.h"
#include "proc/proc.h"

#define PAGE_OF_FILE (UINT64_C(1) << 61) /* or of shared memory */

int proc_resident_bytes(pid_t tid, uint64_t *bytes)
{
	char text[128] = "", *next = text;
	uint64_t mapped, resident, shared;

	proc_read(tid, "statm", text, sizeof(text) - 1);
	mapped = strtoull(next, &next, 10);
	resident = strtoull(next, &next, 10);
	shared = strtoull(next, &next, 10);
	if (!mapped)
		return -ESRCH;
	*bytes = (resident - shared) * getpagesize();
	return 0;
}

/* An entry at a time: the pages are far apart, and the kernel's work is by the entry. */
static int find_absent(struct cursor request, struct message *reply)
{
	uint64_t page_size = getpagesize(), page, entry;
	autoclose int pagemap = -1;
	pid_t tid;

	message_take(&request, tid);
	pagemap = proc_open(tid, "pagemap", O_RDONLY);
	if (pagemap < 0)
		return pagemap == -ENOENT ? -ESRCH : pagemap;
	while (message_take(&request, page)) {
		ssize_t size = pread(pagemap, &entry, sizeof(entry),
				     (off_t)(page / page_size * sizeof(entry)));

		if (size != sizeof(entry))
			return size < 0 ? -errno : -ESRCH;
		if (!(entry & PAGE_PRESENT) || entry & PAGE_OF_FILE)
			message_add(reply, page);
	}
	return 0;
}

int pagemap_find_absent(pid_t tid, const address_list *pages, address_list *absent)
{
	autoarray struct message request = {};
	autoarray struct message reply = {};
	struct cursor answer;
	uint64_t page;
	int r;

	message_add(&request, tid);
	message_add_bytes(&request, pages->items, pages->count * sizeof(*pages->items));
	r = helper_call(find_absent, message_cursor(&request), &reply);
	if (r < 0)
		return r;
	for (answer = message_cursor(&reply); message_take(&answer, page);)
		array_push(absent, page);
	return 0;
}
