#include "proc/maps.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/helper.h"
#include "base/root.h"
#include "base/text.h"
#include "proc/maps_query.h"
#include "proc/proc.h"

#define DELETED " (deleted)"

/* `7f2c4000-7f2c9000 r-xp 00026000 fe:00 1234   /usr/lib/libc.so.6` */
static bool parse_line(char *line, struct map_entry *entry, const char **permissions)
{
	unsigned long major, minor;

	entry->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	entry->end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 5) < 5)
		return false;
	*permissions = line + 1;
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

/* Takes over the descriptor, or passes on an error. The permissions are a pattern for fnmatch(). */
static int read_text(int fd, const char *wanted, map_visitor *visit, void *context)
{
	cleanup(fclosep) FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
	autofree char *line = NULL;
	size_t capacity = 0;

	if (fd < 0)
		return fd;
	if (!maps)
		out_of_memory();
	while (getline(&line, &capacity, maps) > 0) {
		struct map_entry entry = {};
		const char *permissions;

		if (parse_line(line, &entry, &permissions) && fnmatch(wanted, permissions, 0) == 0)
			visit(context, &entry);
	}
	return ferror(maps) ? -EIO : 0;
}

void map_entry_add(struct message *to, const struct map_entry *entry)
{
	message_add(to, *entry);
	message_add_string(to, entry->path);
}

bool map_entry_take(struct cursor *from, struct map_entry *entry)
{
	return message_take(from, *entry) && (entry->path = message_take_string(from));
}

static void add_to_reply(void *reply, const struct map_entry *entry)
{
	map_entry_add(reply, entry);
}

static int maps_job(struct cursor request, struct message *reply)
{
	autoclose int fd = -1;
	pid_t tid;
	int r;

	message_take(&request, tid);
	fd = proc_open(tid, "maps", O_RDONLY);
	r = fd < 0 ? fd : maps_query(fd, add_to_reply, reply);
	return r == -EOPNOTSUPP ? read_text(TAKE_FD(fd), "??x*", add_to_reply, reply) : r;
}

int maps_read(pid_t tid, map_visitor *visit, void *context)
{
	autoarray struct message reply = {};
	int r = helper_call(maps_job, message_of(tid), &reply);
	struct cursor entries = message_cursor(&reply);

	for (struct map_entry entry; r == 0 && map_entry_take(&entries, &entry);)
		visit(context, &entry);
	return r;
}

int maps_read_private(pid_t tid, map_visitor *visit, void *context)
{
	return read_text(proc_open(tid, "maps", O_RDONLY), "rw?p*", visit, context);
}

char *map_entry_path(const struct map_entry *entry)
{
	return xstrndup(entry->path,
			strlen(entry->path) -
				(text_ends_with(entry->path, DELETED) ? strlen(DELETED) : 0));
}

static bool is_same_file(struct file_id a, struct file_id b)
{
	return a.device == b.device && a.inode == b.inode;
}

struct start_search {
	const struct map_entry *code;
	uint64_t start;
};

static void note_start(void *context, const struct map_entry *entry)
{
	struct start_search *search = context;

	if (!entry->offset && entry->start <= search->code->start &&
	    is_same_file(entry->file, search->code->file))
		search->start = entry->start;
}

uint64_t maps_file_start(pid_t tid, const struct map_entry *entry)
{
	struct start_search search = {.code = entry};

	read_text(proc_open(tid, "maps", O_RDONLY), "*", note_start, &search);
	return search.start;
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
		read_text(open("/proc/self/maps", O_RDONLY | O_CLOEXEC), "*", note_own_mapping,
			  &own);
		munmap(address, 1);
	}
	return own.file;
}

static int open_if_mapped(int path_fd, const struct map_entry *entry)
{
	struct stat status;
	autoclose int fd = open_regular(path_fd, &status);
	long generation = 0;

	if (fd < 0)
		return fd;
	if (!is_same_file((struct file_id){status.st_dev, status.st_ino}, entry->file))
		return is_same_file(id_when_mapped(fd), entry->file) ? TAKE_FD(fd) : -ESTALE;
	if (entry->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) >= 0 &&
	    (uint32_t)generation != (uint32_t)entry->generation)
		return -ESTALE;
	return TAKE_FD(fd);
}

int maps_open_mapped(pid_t tid, const struct map_entry *entry)
{
	autofree char *name = xasprintf("map_files/%" PRIx64 "-%" PRIx64, entry->start, entry->end);

	return open_if_mapped(proc_open(tid, name, O_PATH), entry);
}

int maps_open_by_path(int root_fd, const struct map_entry *entry)
{
	return open_if_mapped(root_find(root_fd, entry->path, 0), entry);
}
