#include "process/opening.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/root.h"
#include "base/text.h"
#include "elf/needed.h"
#include "proc/proc.h"
#include "runtime/runtime.h"

static int open_root(pid_t pid)
{
	return pid > 0 ? proc_open(pid, "root", O_PATH | O_DIRECTORY) : -ESRCH;
}

static int open_under(pid_t pid, const struct map_entry *entry)
{
	autoclose int root = open_root(pid);

	return root < 0 ? root : maps_open_by_path(root, entry);
}

/* Any root is safe to try, since what is found there is checked against the mapping. */
static int open_entry(const struct map_entry *entry, const struct search_roots *where)
{
	int fd = maps_open_mapped(where->tid, entry);

	if (fd < 0)
		fd = open_under(where->tid, entry);
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(where->ancestors); i++)
		fd = open_under(where->ancestors[i], entry);
	return fd < 0 ? open_under(getpid(), entry) : fd;
}

/* The highest quarter of the descriptors is left for /proc, and for the sockets of new helpers. */
static bool leaves_room(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) < 0 || (rlim_t)fd < limit.rlim_cur / 4 * 3;
}

/* Takes over the descriptor, or passes on an error. */
static int examine(int opened, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *elf = NULL;
	autofree struct interpreter *interpreter = NULL;
	autoclose int fd = opened;
	int r = fd < 0 ? fd : !leaves_room(fd) ? -EMFILE : elf_file_open(TAKE_FD(fd), &elf);

	if (r < 0)
		return r;
	interpreter = interpreter_identify(elf);
	if (stall_in_job())
		return -ETIMEDOUT;
	elf_file_give(elf, reply);
	if (interpreter)
		message_add_bytes(reply, interpreter, interpreter_size(interpreter));
	return 0;
}

static int call_to_examine(helper_job *job, const struct message *request, struct opened_file *ret)
{
	autoarray struct message reply = {};
	int r = helper_call(job, message_cursor(request), &reply);
	struct cursor answer = message_cursor(&reply);

	if (r < 0)
		return r;
	ret->elf = elf_file_take(&answer);
	ret->interpreter = answer.left ? xmemdup(answer.next, answer.left) : NULL;
	return 0;
}

static int mapped_file_job(struct cursor request, struct message *reply)
{
	struct search_roots where;
	struct map_entry entry;

	message_take(&request, where);
	map_entry_take(&request, &entry);
	return examine(open_entry(&entry, &where), reply);
}

int open_mapped_file(const struct map_entry *entry, const struct search_roots *where,
		     struct opened_file *ret)
{
	autoarray struct message request = {};

	message_add(&request, *where);
	map_entry_add(&request, entry);
	return call_to_examine(mapped_file_job, &request, ret);
}

static int program_job(struct cursor request, struct message *reply)
{
	const char *path = message_take_string(&request);
	struct stat status;
	int handle;

	stall_name("%s", path);
	handle = open(path, O_PATH | O_CLOEXEC);
	return handle < 0 ? -errno : examine(open_regular(handle, &status), reply);
}

int open_program(const char *path, struct opened_file *ret)
{
	autoarray struct message request = {};

	message_add_string(&request, path);
	return call_to_examine(program_job, &request, ret);
}

static bool is_interpreter_library(const char *name)
{
	const char *rest = text_after(name, "lib");

	return rest && runtime_of_program(rest);
}

static int library_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *program = elf_file_take(&request);
	int handle =
		elf_find_needed(program, message_take_string(&request), is_interpreter_library);
	struct stat status;

	return examine(open_regular(handle, &status), reply);
}

int open_interpreter_library(const struct elf_file *program, const char *path,
			     struct opened_file *ret)
{
	autoarray struct message request = {};

	elf_file_lend(program, &request);
	message_add_string(&request, path);
	return call_to_examine(library_job, &request, ret);
}

struct reader {
	pid_t tid;
	bool has_failed;
};

static int read_memory(void *context, uint64_t address, void *out, size_t size)
{
	struct reader *reader = context;
	int r = proc_read_memory(reader->tid, address, out, size);

	reader->has_failed |= r < 0;
	return r;
}

/* A symbol that was missed could make it pass for another version, so every read must succeed. */
static int loaded_file_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *elf = NULL;
	autofree struct interpreter *interpreter = NULL;
	struct reader reader = {};
	struct process_memory memory = {.read = read_memory, .context = &reader};
	struct map_entry entry;
	bool loads_all_it_needs;
	uint64_t header;

	message_take(&request, reader.tid);
	message_take(&request, loads_all_it_needs);
	map_entry_take(&request, &entry);
	header = maps_file_start(reader.tid, &entry);
	if (!header || !loads_all_it_needs)
		return header ? -EFAULT : -ESRCH;
	if (elf_file_from_process(&memory, header, &elf) == 0)
		interpreter = interpreter_identify(elf);
	if (reader.has_failed)
		return -EFAULT;
	message_add(reply, header);
	if (interpreter)
		message_add_bytes(reply, interpreter, interpreter_size(interpreter));
	return 0;
}

int read_loaded_file(const struct map_entry *entry, pid_t tid, const struct runtime *expected,
		     struct loaded_file *ret)
{
	autoarray struct message request = {}, reply = {};
	struct cursor answer;
	int r;

	message_add(&request, tid);
	message_add(&request, expected->loads_all_it_needs);
	map_entry_add(&request, entry);
	r = helper_call(loaded_file_job, message_cursor(&request), &reply);
	if (r < 0)
		return r;
	answer = message_cursor(&reply);
	message_take(&answer, ret->header);
	ret->interpreter = answer.left ? xmemdup(answer.next, answer.left) : NULL;
	return 0;
}

/* A process that has ended most likely had the root of its nearest ancestor that hasn't. */
static int open_nearest_root(const struct search_roots *where)
{
	int root = open_root(where->tid);

	for (size_t i = 0; root < 0 && i < ARRAY_SIZE(where->ancestors); i++)
		root = open_root(where->ancestors[i]);
	return root < 0 ? open_root(getpid()) : root;
}

static int debug_files_job(struct cursor request, struct message *reply)
{
	cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);
	cleanup(debug_files_close) struct debug_files debug = {};
	const char *path = message_take_string(&request);
	struct search_roots where;
	autoclose int root = -1;

	message_take(&request, where);
	root = open_nearest_root(&where);
	debug = debug_files_find(file, root < 0 ? -1 : root, path);
	debug.stalled = stall_in_job();
	debug_files_give(&debug, reply);
	return 0;
}

struct debug_files open_debug_files(const struct elf_file *file, const char *path,
				    const struct search_roots *where)
{
	autoarray struct message request = {}, reply = {};
	struct cursor answer;

	elf_file_lend(file, &request);
	message_add_string(&request, path);
	message_add(&request, *where);
	if (helper_call(debug_files_job, message_cursor(&request), &reply) == -ETIMEDOUT)
		return (struct debug_files){.stalled = true};
	answer = message_cursor(&reply);
	return debug_files_take(&answer);
}
