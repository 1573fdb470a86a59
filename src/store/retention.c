#include "store/retention.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "store/name.h"

struct stored_file {
	struct stored_name name;
	uint64_t size;
	bool from_the_future;
};

typedef ARRAY(struct stored_file) file_list;

static void list_own_files(int folder_fd, time_t now, file_list *files)
{
	cleanup(closedirp) DIR *listing =
		fdopendir(openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	uid_t user = geteuid();

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		struct stored_name name;
		struct stat status;

		if (stored_name_parse(entry->d_name, &name) &&
		    fstatat(folder_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode) && status.st_uid == user)
			array_push(files,
				   (struct stored_file){name, status.st_size, name.start > now});
	}
}

/* Files from the future were written before the clock was set back, so they are the older ones. */
static int oldest_first(const void *left, const void *right)
{
	const struct stored_file *a = left, *b = right;

	if (a->from_the_future != b->from_the_future)
		return a->from_the_future ? -1 : 1;
	return stored_name_compare(&a->name, &b->name);
}

static bool delete_file(int folder_fd, const struct stored_file *file, int *error)
{
	autofree char *name = stored_name_format(&file->name);

	if (unlinkat(folder_fd, name, 0) == 0 || errno == ENOENT)
		return true;
	*error = errno;
	return false;
}

struct holdings retention_apply(const struct retention *retention, int folder_fd, uint64_t now_ns,
				const char *spared)
{
	time_t now = (time_t)(now_ns / NS_PER_S);
	struct stored_name newest = {.start = -1};
	autoarray file_list files = {};
	struct holdings held = {};
	bool doomed = false, counted = false;

	stored_name_parse(spared, &newest);
	list_own_files(folder_fd, now, &files);
	array_sort(&files, oldest_first);
	array_each(file, &files)
		held.bytes += file->size;

	array_each(file, &files) {
		if (file == files.items || stored_name_compare(&file->name, &file[-1].name) != 0) {
			bool expired = (double)(now - file->name.start) >
				       ns_to_seconds(retention->keep_ns);

			doomed = (expired || held.bytes > retention->max_size) &&
				 stored_name_compare(&file->name, &newest) != 0;
			counted = false;
		}
		if (doomed && delete_file(folder_fd, file, &held.error))
			held.bytes -= file->size;
		else
			held.profiles += !TAKE(counted, true);
	}
	return held;
}
