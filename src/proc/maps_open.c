#include "proc/maps_open.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/root.h"
#include "proc/proc.h"

static bool is_mapped_file(int fd, const struct stat *status, const struct map_entry *entry)
{
	struct file_id id = {status->st_dev, status->st_ino};
	long generation = 0;

	if (memcmp(&id, &entry->file, sizeof(id)) != 0) {
		id = maps_file_id(fd);
		return memcmp(&id, &entry->file, sizeof(id)) == 0;
	}
	return !entry->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
	       (uint32_t)generation == (uint32_t)entry->generation;
}

static int open_checked(int path_fd, const struct map_entry *entry)
{
	struct stat status;
	autoclose int fd = open_if_regular(path_fd, &status);

	if (fd < 0)
		return fd;
	return is_mapped_file(fd, &status, entry) ? TAKE_FD(fd) : -ESTALE;
}

int maps_open_mapped(pid_t tid, const struct map_entry *entry)
{
	autofree char *name = xasprintf("map_files/%" PRIx64 "-%" PRIx64, entry->start, entry->end);
	autoclose int path_fd = proc_open(tid, name, O_PATH);

	return path_fd < 0 ? path_fd : open_checked(path_fd, entry);
}

int maps_open_by_path(int root_fd, const struct map_entry *entry)
{
	autoclose int path_fd = root_find(root_fd, entry->path, 0);

	return path_fd < 0 ? path_fd : open_checked(path_fd, entry);
}
