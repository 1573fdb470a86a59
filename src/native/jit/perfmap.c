#include "native/jit/perfmap.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/root.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_FILE_SIZE MIB(256)
#define MAX_LINE_SIZE KIB(4)
#define STEP_SIZE KIB(64)
#define CLOCK_SLACK_NS NS_PER_S /* a file system's times may be rounded down */

static int open_checked(const struct perf_map_path *path)
{
	autofree char *name = xasprintf("perf-%" PRIu32 ".map", path->pid);
	struct stat status;
	autoclose int fd = open_regular(root_find(path->folder.fd, name, O_NOFOLLOW), &status);

	if (fd < 0)
		return fd;

	/* Through a hard link, a user could have brood quote from a file of root's. */
	if (status.st_nlink > 1)
		return -EMEDIUMTYPE;
	if (status.st_uid != path->uid && status.st_uid != 0)
		return -EPERM;
	if (timespec_to_ns(status.st_mtim) + CLOCK_SLACK_NS < path->started_ns)
		return -ESTALE;
	return (size_t)status.st_size > MAX_FILE_SIZE ? -EFBIG : TAKE_FD(fd);
}

static int open_job(struct cursor request, struct message *reply)
{
	struct perf_map_path path;
	struct held_fd map;

	message_take(&request, path);
	map = held_fd_of(open_checked(&path));
	if (map.fd < 0)
		return map.fd;
	helper_hand_over(map.fd);
	message_add(reply, map);
	return 0;
}

int perf_map_open(const struct perf_map_path *path, struct held_fd *ret)
{
	if (path->folder.fd < 0)
		return path->folder.fd == -ETIMEDOUT ? -ETIMEDOUT : -ENOENT;
	return helper_call_into(open_job, message_of(*path), ret, sizeof(*ret));
}

static bool take_number(char **text, uint64_t *number)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*number = strtoull(*text, text, 16);
	if (**text != ' ')
		return false;
	*text += strspn(*text, " ");
	return true;
}

static bool parse_line(char *line, struct perf_entry *entry)
{
	uint64_t size;

	if (!take_number(&line, &entry->span.start) || !take_number(&line, &size) || !*line)
		return false;
	entry->span.end = entry->span.start + size;
	entry->name = line;
	return entry->span.end > entry->span.start;
}

int perf_map_scan(struct held_fd map, struct perf_scan *scan)
{
	autofree char *buffer = xmalloc(STEP_SIZE);
	ssize_t size = held_read(map, buffer, STEP_SIZE, scan->offset, NULL);
	char *line = buffer, *end;

	if (size < 0)
		return (int)size;
	if (scan->offset + size > MAX_FILE_SIZE)
		return -EFBIG;
	if (memchr(buffer, '\0', size))
		return -EBADMSG;

	for (; (end = memchr(line, '\n', buffer + size - line)); line = end + 1) {
		struct perf_entry entry = {.offset = scan->offset + (line - buffer)};

		*end = '\0';
		if (!scan->is_skipping && parse_line(line, &entry))
			scan->visit(scan->context, &entry);
		scan->is_skipping = false;
	}
	if (line == buffer && size == STEP_SIZE) {
		scan->is_skipping = true;
		line += size;
	}
	scan->offset += line - buffer;
	return size == STEP_SIZE;
}

char *perf_map_name(struct held_fd map, uint64_t offset, struct span span)
{
	char line[MAX_LINE_SIZE];
	ssize_t size = held_read(map, line, sizeof(line) - 1, offset, NULL);
	struct perf_entry entry;

	line[size < 0 ? 0 : size] = '\0';
	line[strcspn(line, "\n")] = '\0';
	if (!parse_line(line, &entry) || entry.span.start != span.start ||
	    entry.span.end != span.end)
		return NULL;
	return xstrdup(entry.name);
}

/* Cuts `:123` off the end. */
static bool cut_number(char *text, uint32_t *number)
{
	char *colon = strrchr(text, ':');
	uint64_t value;

	if (!colon || parse_number(colon + 1, 0, UINT32_MAX, &value) < 0)
		return false;
	*colon = '\0';
	*number = (uint32_t)value;
	return true;
}

/* `*total /srv/shop.js:12:3`, where the first character tells the compiler. */
static struct perf_function parse_v8(char *name)
{
	struct perf_function function = {.file = ""};
	char *space;

	name += strspn(name, "*~^+'");
	space = strstr(name, " /") ?: strrchr(name, ' ');
	if (space && cut_number(space, &function.start_line)) {
		cut_number(space, &function.start_line);
		*space = '\0';
		function.file = space + 1;
	}
	function.name = name[0] ? name : "(anonymous)";
	return function;
}

struct perf_function perf_function_parse(char *name)
{
	static const char *const v8_tags[] = {
		"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};

	for (size_t i = 0; i < ARRAY_SIZE(v8_tags); i++)
		if (text_after(name, v8_tags[i]))
			return parse_v8(name + strlen(v8_tags[i]));
	return (struct perf_function){.name = name, .file = ""};
}
