#include "push/queue.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "store/file.h"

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

ticket_list queue_list(const struct queue *queue, size_t *deleted)
{
	autofree char *prefix = xasprintf(TICKET_PREFIX "%s-", queue->protocol);
	const char *ending = format_by_name("pprof")->endings[0];
	cleanup(closedirp) DIR *folder = opendir(queue->folder);
	ticket_list tickets = {};

	*deleted = 0;
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *stamp = text_after(entry->d_name, prefix);
		autofree char *profile =
			stamp ? xasprintf(PROFILE_PREFIX "%s%s", stamp, ending) : NULL;
		struct stored_name name;

		if (!profile || !stored_name_parse(profile, &name))
			continue;
		if (faccessat(dirfd(folder), profile, F_OK, 0) == 0 || errno != ENOENT)
			array_push(&tickets, name);
		else
			*deleted += queue_remove(queue, &name) == 0;
	}
	array_sort(&tickets, compare_names);
	return tickets;
}

void queue_note_progress(const struct queue *queue, const struct stored_name *name, size_t done)
{
	autoclose int folder = open(queue->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	autofree char *path = ticket_path(queue, name), *text = xasprintf("%zu", done);

	file_write_bytes(folder, path_basename(path), (struct bytes){text, strlen(text)},
			 FILE_REPLACE);
}

size_t queue_progress(const struct queue *queue, const struct stored_name *name)
{
	autoclose int fd = open_ticket(queue, name, O_RDONLY);
	char text[32] = "";
	uint64_t done;

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0 ||
	    parse_number(text, 0, UINT32_MAX, &done) < 0)
		return 0;
	return done;
}
