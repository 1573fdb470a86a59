#include "proc/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/units.h"

#define MAX_STATUS_SIZE KIB(64) /* a line of it lists every group */

struct reading {
	uint64_t pid, address, size;
};

bool pid_list_has(const pid_list *pids, pid_t wanted)
{
	array_each(pid, pids)
		if (*pid == wanted)
			return true;
	return false;
}

int proc_open(pid_t pid, const char *name, int flags)
{
	autofree char *path = xasprintf("/proc/%d/%s", pid, name);
	autofree char *entry = xstrndup(name, strcspn(name, "/"));
	int fd;

	if (!stall_enter(stall_key_of(entry, pid)))
		return -ETIMEDOUT;
	stall_name("%s", path);
	fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

ssize_t proc_read(pid_t pid, const char *name, void *buffer, size_t size)
{
	autoclose int fd = proc_open(pid, name, O_RDONLY);
	ssize_t length;

	if (fd < 0)
		return fd;
	length = read(fd, buffer, size);
	return length < 0 ? -errno : length;
}

static int arguments_job(struct cursor request, struct message *reply)
{
	struct reading reading;

	message_take(&request, reading);
	return (int)proc_read((pid_t)reading.pid, "cmdline",
			      memset(message_extend(reply, reading.size), 0, reading.size),
			      reading.size);
}

ssize_t proc_arguments(pid_t pid, void *buffer, size_t size)
{
	struct reading reading = {.pid = pid, .size = size};

	return helper_call_into(arguments_job, message_of(reading), buffer, size);
}

bool proc_is_ours(void)
{
	char link[16] = "";
	uint64_t pid;

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       parse_number(link, 1, INT_MAX, &pid) == 0 && (pid_t)pid == getpid();
}

static int list_numbers(const char *path, pid_list *pids)
{
	cleanup(closedirp) DIR *folder = opendir(path);
	struct dirent *entry;
	uint64_t pid;

	if (!folder)
		return -errno;
	while ((entry = readdir(folder)))
		if (parse_number(entry->d_name, 1, INT_MAX, &pid) == 0)
			array_push(pids, (pid_t)pid);
	return 0;
}

int proc_list(pid_list *pids)
{
	return list_numbers("/proc", pids);
}

static bool has_address_space(pid_t tid)
{
	char size;

	return proc_read(tid, "statm", &size, 1) == 1 && size != '0';
}

pid_t proc_live_thread(pid_t pid)
{
	autoarray pid_list threads = {};
	autofree char *path = NULL;

	if (has_address_space(pid))
		return pid;
	path = xasprintf("/proc/%d/task", pid);
	list_numbers(path, &threads);
	array_each(tid, &threads)
		if (has_address_space(*tid))
			return *tid;
	return -ESRCH;
}

int proc_status_number(pid_t pid, const char *key, int base, uint64_t *number)
{
	autofree char *wanted = xasprintf("\n%s", key);
	autofree char *status = xmalloc(MAX_STATUS_SIZE);
	ssize_t size = proc_read(pid, "status", status, MAX_STATUS_SIZE - 1);
	const char *line, *end, *tab;

	if (size < 0)
		return (int)size;
	status[size] = '\0';
	line = strstr(status, wanted);
	end = line ? strchr(line + 1, '\n') : NULL;
	tab = end ? memrchr(line, '\t', end - line) : NULL;
	if (!tab)
		return -ENODATA;
	*number = strtoull(tab, NULL, base);
	return 0;
}

uint64_t proc_status_bytes(pid_t pid, const char *key)
{
	uint64_t kibibytes = 0;

	proc_status_number(pid, key, 10, &kibibytes);
	return KIB(kibibytes);
}

pid_t proc_own_pid(pid_t pid)
{
	uint64_t own = 0;

	proc_status_number(pid, "NSpid:", 10, &own);
	return (pid_t)own;
}

static bool enter_memory(pid_t pid)
{
	if (!stall_enter(stall_key_of("mem", pid)))
		return false;
	stall_name("the memory of process %d", pid);
	return true;
}

static int all_copied(ssize_t copied, size_t size)
{
	if (copied < 0)
		return -errno;
	return (size_t)copied == size ? 0 : -EFAULT;
}

int proc_read_memory(pid_t pid, uint64_t address, void *out, size_t size)
{
	struct iovec local = {out, size}, remote = {(void *)(uintptr_t)address, size};

	if (!enter_memory(pid))
		return -ETIMEDOUT;
	return all_copied(process_vm_readv(pid, &local, 1, &remote, 1, 0), size);
}

int proc_read_memory_file(pid_t pid, int mem, uint64_t address, void *out, size_t size)
{
	if (!enter_memory(pid))
		return -ETIMEDOUT;
	return all_copied(pread(mem, out, size, (off_t)address), size);
}

static int read_resident(pid_t pid, uint64_t address, void *out, size_t size)
{
	autoclose int pagemap = proc_open(pid, "pagemap", O_RDONLY);
	uint64_t page_size = getpagesize(), first = address / page_size;
	size_t count = (address % page_size + size + page_size - 1) / page_size;
	autofree uint64_t *pages = xcalloc(count, sizeof(*pages));
	ssize_t wanted = (ssize_t)(count * sizeof(*pages));

	if (pagemap < 0)
		return -ESRCH;
	if (pread(pagemap, pages, wanted, (off_t)(first * sizeof(*pages))) != wanted)
		return has_address_space(pid) ? -EFAULT : -ESRCH;
	for (size_t i = 0; i < count; i++)
		if (!(pages[i] & PAGE_PRESENT))
			return -EAGAIN;
	return proc_read_memory(pid, address, out, size);
}

static int resident_job(struct cursor request, struct message *reply)
{
	struct reading reading;
	int r;

	message_take(&request, reading);
	array_reserve(reply, reading.size);
	r = read_resident((pid_t)reading.pid, reading.address, reply->items + reply->count,
			  reading.size);
	reply->count += r < 0 ? 0 : reading.size;
	return r;
}

int proc_read_resident(pid_t pid, uint64_t address, void *out, size_t size)
{
	struct reading reading = {pid, address, size};

	return helper_call_into(resident_job, message_of(reading), out, size);
}
