#include "proc/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/helper.h"
#include "base/text.h"
#include "proc/maps_query.h"
#include "proc/proc.h"

#define DELETED " (deleted)"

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

static int read_text(FILE *maps, bool only_executable, map_visitor *visit, void *context)
{
	autofree char *line = NULL;
	size_t capacity = 0;

	while (getline(&line, &capacity, maps) > 0) {
		struct map_entry entry = {};
		bool executable;

		if (parse_line(line, &entry, &executable) && (executable || !only_executable))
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

static int open_maps(pid_t tid, FILE **ret)
{
	int fd = proc_open(tid, "maps", O_RDONLY);

	if (fd < 0)
		return fd;
	*ret = fdopen(fd, "r");
	if (!*ret)
		out_of_memory();
	return 0;
}

static int maps_job(struct cursor request, struct message *reply)
{
	cleanup(fclosep) FILE *maps = NULL;
	pid_t tid;
	int r;

	message_take(&request, tid);
	r = open_maps(tid, &maps);
	if (r < 0)
		return r;
	r = maps_query(fileno(maps), add_to_reply, reply);
	return r == -EOPNOTSUPP ? read_text(maps, true, add_to_reply, reply) : r;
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

char *map_entry_path(const struct map_entry *entry)
{
	return xstrndup(entry->path,
			strlen(entry->path) -
				(text_ends_with(entry->path, DELETED) ? strlen(DELETED) : 0));
}

struct start_search {
	const struct map_entry *code;
	uint64_t start;
};

static void note_start(void *context, const struct map_entry *entry)
{
	struct start_search *search = context;

	if (!entry->offset && entry->start <= search->code->start &&
	    memcmp(&entry->file, &search->code->file, sizeof(entry->file)) == 0)
		search->start = entry->start;
}

uint64_t maps_file_start(pid_t tid, const struct map_entry *entry)
{
	struct start_search search = {.code = entry};
	cleanup(fclosep) FILE *maps = NULL;

	if (open_maps(tid, &maps) == 0)
		read_text(maps, false, note_start, &search);
	return search.start;
}

static void note_own_mapping(void *context, const struct map_entry *entry)
{
	struct map_entry *wanted = context;

	if (entry->start == wanted->start)
		wanted->file = entry->file;
}

struct file_id maps_file_id(int fd)
{
	cleanup(fclosep) FILE *maps = fopen("/proc/self/maps", "re");
	void *address = maps ? mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0) : MAP_FAILED;
	struct map_entry own = {.start = (uintptr_t)address};

	if (address != MAP_FAILED) {
		read_text(maps, false, note_own_mapping, &own);
		munmap(address, 1);
	}
	return own.file;
}
