#include "proc/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"
#include "proc/maps_query.h"
#include "proc/proc.h"

#define DELETED " (deleted)"

DEFINE_CLEANUP(FILE *, fclose);

/* `7f2c4000-7f2c9000 r-xp 00026000 fe:00 1234   /usr/lib/libc.so.6` */
static bool parse_line(char *line, struct map_entry *entry, bool *executable)
{
	unsigned long major, minor;

	entry->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	entry->end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 5) < 5)
		return false;
	*executable = line[3] == 'x';
	entry->offset = strtoull(line + 5, &line, 16);
	major = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	minor = strtoul(line + 1, &line, 16);
	entry->file = (struct file_id){makedev(major, minor), strtoull(line, &line, 10)};
	line[strcspn(line, "\n")] = '\0';
	entry->path = line + strspn(line, " ");
	return true;
}

static int read_entries(const char *path, bool only_executable, map_visitor *visit, void *context)
{
	cleanup(fclosep) FILE *maps = fopen(path, "re");
	autofree char *line = NULL;
	size_t capacity = 0;

	if (!maps)
		return -errno;
	while (getline(&line, &capacity, maps) > 0) {
		struct map_entry entry = {};
		bool executable;

		if (parse_line(line, &entry, &executable) && (executable || !only_executable))
			visit(context, &entry);
	}
	return ferror(maps) ? -EIO : 0;
}

int maps_read(pid_t tid, map_visitor *visit, void *context)
{
	autofree char *path = xasprintf("/proc/%d/maps", tid);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	int r = fd < 0 ? -errno : maps_query(fd, visit, context);

	return r == -ENOTTY ? read_entries(path, true, visit, context) : r;
}

char *map_entry_path(const struct map_entry *entry)
{
	return xstrndup(entry->path,
			strlen(entry->path) -
				(text_ends_with(entry->path, DELETED) ? strlen(DELETED) : 0));
}

static void note_own_mapping(void *context, const struct map_entry *entry)
{
	struct map_entry *wanted = context;

	if (entry->start == wanted->start)
		wanted->file = entry->file;
}

/* Maps the file for a moment, to see what the kernel calls it then. */
static struct file_id id_when_mapped(int fd)
{
	void *address = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct map_entry own = {.start = (uintptr_t)address};

	if (address != MAP_FAILED) {
		read_entries("/proc/self/maps", false, note_own_mapping, &own);
		munmap(address, 1);
	}
	return own.file;
}

static bool is_mapped_file(int fd, const struct stat *status, const struct map_entry *entry)
{
	struct file_id id = {status->st_dev, status->st_ino};
	long generation = 0;

	if (memcmp(&id, &entry->file, sizeof(id)) != 0) {
		id = id_when_mapped(fd);
		return memcmp(&id, &entry->file, sizeof(id)) == 0;
	}
	return !entry->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
	       (uint32_t)generation == (uint32_t)entry->generation;
}

/* From an O_PATH descriptor, so that a device or a FIFO is never really opened. */
static int open_checked(int path_fd, const struct map_entry *entry)
{
	autofree char *link = xasprintf("/proc/self/fd/%d", path_fd);
	autoclose int fd = -1;
	struct stat status;

	if (fstat(path_fd, &status) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return -errno;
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
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	autoclose int path_fd = (int)syscall(SYS_openat2, root_fd, entry->path, &how, sizeof(how));

	return path_fd < 0 ? -errno : open_checked(path_fd, entry);
}
