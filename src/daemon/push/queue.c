#include "daemon/push/queue.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "base/units.h"

#define TICKET_PREFIX ".brood-push-"
#define PROFILE_PREFIX "brood-"

static char *ticket_path(const struct queue *queue, const struct stored_name *name)
{
	autofree char *profile = stored_name_format(name);
	const char *stamp = text_after(profile, PROFILE_PREFIX);

	return xasprintf("%s/" TICKET_PREFIX "%s-%.*s", queue->folder, queue->protocol,
			 (int)strcspn(stamp, "."), stamp);
}

static int open_ticket(const struct queue *queue, const struct stored_name *name, int flags)
{
	autofree char *path = ticket_path(queue, name);
	int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : fd;
}

int queue_remove(const struct queue *queue, const struct stored_name *name)
{
	autofree char *path = ticket_path(queue, name);

	return unlink(path) < 0 && errno != ENOENT ? -errno : 0;
}

int queue_add(const struct queue *queue, const struct stored_name *name)
{
	/* One that is there already was for an earlier profile of this name. */
	autoclose int fd =
		queue_remove(queue, name) ?: open_ticket(queue, name, O_WRONLY | O_CREAT | O_EXCL);

	return fd < 0 ? fd : 0;
}

static int compare_names(const void *left, const void *right)
{
	return stored_name_compare(left, right);
}

static ticket_list list_tickets(const struct queue *queue, bool with_profile)
{
	autofree char *prefix = xasprintf(TICKET_PREFIX "%s-", queue->protocol);
	const char *ending = pprof_format.endings[0];
	cleanup(closedirp) DIR *folder = opendir(queue->folder);
	ticket_list tickets = {};

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *stamp = text_after(entry->d_name, prefix);
		autofree char *profile =
			stamp ? xasprintf(PROFILE_PREFIX "%s%s", stamp, ending) : NULL;
		struct stored_name name;

		if (!profile || !stored_name_parse(profile, &name))
			continue;
		if (with_profile ==
		    (faccessat(dirfd(folder), profile, F_OK, 0) == 0 || errno != ENOENT))
			array_push(&tickets, name);
	}
	array_sort(&tickets, compare_names);
	return tickets;
}

ticket_list queue_list(const struct queue *queue)
{
	return list_tickets(queue, true);
}

size_t queue_sweep(const struct queue *queue)
{
	autoarray ticket_list orphans = list_tickets(queue, false);
	size_t count = 0;

	array_each(name, &orphans)
		count += queue_remove(queue, name) == 0;
	return count;
}

void queue_note_progress(const struct queue *queue, const struct stored_name *name,
			 struct progress progress)
{
	autoclose int folder = open(queue->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	autofree char *path = ticket_path(queue, name);
	autofree char *text = xasprintf("%" PRIu32 " %" PRIu32 " %" PRIu32, progress.samples,
					progress.parts, progress.max_bytes);

	file_write_bytes(folder, path_basename(path), (struct bytes){text, strlen(text)},
			 FILE_REPLACE);
}

struct progress queue_progress(const struct queue *queue, const struct stored_name *name)
{
	autoclose int fd = open_ticket(queue, name, O_RDONLY);
	char text[64] = "", *rest = text;

	/* An older brood noted only the samples, and gave all parts the time of the first. */
	uint64_t numbers[] = {0, 1, 0};

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		return (struct progress){};
	for (size_t i = 0; rest && i < ARRAY_SIZE(numbers); i++)
		if (parse_number(strsep(&rest, " "), 0, UINT32_MAX, &numbers[i]) < 0)
			return (struct progress){};
	return (struct progress){numbers[0], numbers[1], numbers[2]};
}
