#include "base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"

#define MORE_DESCRIPTORS "Raise `ulimit -n`, or the unit's LimitNOFILE"
#define MORE_MEMORY "Raise `ulimit -v`, or the memory limit of brood's cgroup"

static struct {
	int status;
	void (*tidy_up)(void *context);
	void *context;
	pid_t pid; /* a forked child has nothing of its parent's to tidy up */
} ending = {.status = EXIT_FAILURE};

/* Opening them to find out would take them from other threads. */
static size_t count_free_descriptors(size_t enough)
{
	struct rlimit limit;
	size_t count = 0;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	for (int fd = 0; (rlim_t)fd < limit.rlim_cur && count < enough; fd++)
		count += fcntl(fd, F_GETFD) < 0;
	return count;
}

static bool can_map(size_t bytes)
{
	void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return room != MAP_FAILED && munmap(room, bytes) == 0;
}

char *shortage_ahead(size_t descriptors, size_t bytes)
{
	size_t count = count_free_descriptors(descriptors);

	if (count < descriptors)
		return xasprintf(
			"out of file descriptors: %zu must be free, and only %zu are. " MORE_DESCRIPTORS,
			descriptors, count);
	if (bytes && !can_map(bytes))
		return xasprintf("out of memory: %zu MiB must be free. " MORE_MEMORY, bytes >> 20);
	return NULL;
}

const char *shortage_explain(int error)
{
	switch (error) {
	case -EMFILE:
		return "out of file descriptors. " MORE_DESCRIPTORS;
	case -ENFILE:
		return "the host is out of file descriptors. Raise the sysctl fs.file-max";
	case -ENOMEM:
		return "out of memory. " MORE_MEMORY;
	default:
		return NULL;
	}
}

const char *shortage_explain_thread(int error)
{
	return error == -EAGAIN
		       ? "out of memory, or of processes. Raise `ulimit -v`, `ulimit -u` or the unit's TasksMax"
		       : shortage_explain(error) ?: strerror(-error);
}

void out_of_memory(void)
{
	static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;

	if (ending.tidy_up && ending.pid == getpid()) {
		pthread_mutex_lock(&first);
		ending.tidy_up(ending.context);
	}
	log_line(LOG_LEVEL_ERROR, shortage_explain(-ENOMEM));
	_exit(ending.status);
}

void out_of_memory_prepare(int status, void (*tidy_up)(void *context), void *context)
{
	ending.status = status;
	ending.tidy_up = tidy_up;
	ending.context = context;
	ending.pid = getpid();
}
