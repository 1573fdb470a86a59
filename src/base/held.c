#include "base/held.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/spawner.h"

struct reading {
	struct held_fd file;
	uint64_t size, offset;
	uint64_t wants_status;
};

typedef ARRAY(struct held_fd) held_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static held_list unwanted;

struct held_fd held_fd_of(int fd)
{
	return (struct held_fd){fd, fd < 0 ? 0 : stall_key_of_fd(fd)};
}

static ssize_t read_here(const struct reading *reading, void *out, struct stat *status)
{
	int fd = reading->file.fd;
	ssize_t size = reading->size ? pread(fd, out, reading->size, (off_t)reading->offset) : 0;

	return size < 0 || (reading->wants_status && fstat(fd, status) < 0) ? -errno : size;
}

static int read_job(struct cursor request, struct message *reply)
{
	struct reading reading;
	struct stat status = {};
	ssize_t size;

	if (!message_take(&request, reading) || !stall_enter(reading.file.key))
		return -ETIMEDOUT;
	stall_name_file(reading.file.fd, "");
	array_reserve(reply, reading.size);
	size = read_here(&reading, reply->items + reply->count, &status);
	if (size >= 0) {
		reply->count += size;
		message_add(reply, status);
	}
	return (int)size;
}

ssize_t held_read(struct held_fd file, void *out, size_t size, uint64_t offset, struct stat *status)
{
	struct reading reading = {file, size, offset, status != NULL};
	autoarray struct message reply = {};
	struct cursor answer;
	int r;

	if (!stall_enter(file.key))
		return -ETIMEDOUT;
	if (!helpers_in_use())
		return read_here(&reading, out, status);

	r = helper_call(read_job, message_of(reading), &reply);
	answer = message_cursor(&reply);
	if (r > 0)
		cursor_read(&answer, out, r);
	if (r >= 0 && status)
		message_take(&answer, *status);
	return r;
}

int held_stat(struct held_fd file, struct stat *status)
{
	return (int)held_read(file, NULL, 0, 0, status);
}

static int stat_job(struct cursor request, struct message *reply)
{
	struct stat status;

	for (struct held_fd file; message_take(&request, file); message_add(reply, status)) {
		if (!stall_enter(file.key))
			return -ETIMEDOUT;
		stall_name_file(file.fd, "");
		if (fstat(file.fd, &status) < 0)
			return -errno;
	}
	return 0;
}

int held_stat_all(const struct held_fd *files, size_t count, struct stat *statuses)
{
	return helper_call_into(stat_job, cursor_of(files, count * sizeof(*files)), statuses,
				count * sizeof(*statuses));
}

void held_close(struct held_fd *file)
{
	struct held_fd taken = TAKE(*file, HELD_NONE);

	if (taken.fd < 0)
		return;
	if (!helpers_in_use()) {
		stall_enter(taken.key);
		close(taken.fd);
		return;
	}
	pthread_mutex_lock(&lock);
	array_push(&unwanted, taken);
	pthread_mutex_unlock(&lock);
}

/* It goes on even if it is abandoned, so nothing stays open. */
static int close_job(struct cursor request, struct message *reply)
{
	(void)reply;
	for (struct held_fd file; message_take(&request, file);) {
		stall_name_file(file.fd, "");
		close(file.fd);
	}
	return 0;
}

/* Closing can't be tried twice, as a number may be reused at once. So an empty job goes first. */
static struct helper *take_living_helper(void)
{
	struct helper *helper = helper_take();
	autoarray struct message reply = {};

	if (helper && helper_run(&helper, 0, close_job, cursor_of(NULL, 0), &reply) == -ECANCELED)
		return helper_take_fresh();
	return helper;
}

static bool close_alike(const struct held_fd *files, size_t count)
{
	cleanup(helper_releasep) struct helper *helper =
		stall_enter(files->key) ? take_living_helper() : NULL;
	autoarray struct message reply = {};

	if (!helper)
		return false;
	helper_run(&helper, files->key, close_job, cursor_of(files, count * sizeof(*files)),
		   &reply);
	return true;
}

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(((const struct held_fd *)a)->key, ((const struct held_fd *)b)->key);
}

static held_list take_unwanted(void)
{
	held_list due;

	pthread_mutex_lock(&lock);
	due = TAKE(unwanted, (held_list){});
	pthread_mutex_unlock(&lock);
	array_sort(&due, compare_keys);
	return due;
}

/* How many files, from this one on, are on its file system. */
static size_t count_alike(const held_list *files, size_t first)
{
	size_t end = first;

	while (end < files->count && files->items[end].key == files->items[first].key)
		end++;
	return end - first;
}

/* One job for each file system, so that one which stalls keeps only its own files open. */
void held_sweep(void)
{
	autoarray held_list due = take_unwanted();

	for (size_t first = 0, count; first < due.count; first += count) {
		count = count_alike(&due, first);
		if (!close_alike(due.items + first, count))
			for (size_t i = first; i < first + count; i++)
				held_close(&due.items[i]);
	}
}

/* A process for each file system. Where none can be had, the files stay open. */
static int close_in_parallel_job(struct cursor request, struct message *reply)
{
	autoarray held_list due = {};

	(void)reply;
	message_take_array(&request, &due);
	for (size_t first = 0, count; first < due.count; first += count) {
		count = count_alike(&due, first);
		if (stall_enter(due.items[first].key) && fork_sharing_files(0) == 0) {
			for (size_t i = first; i < first + count; i++)
				close(due.items[i].fd);
			_exit(EXIT_SUCCESS);
		}
	}
	stall_name("a file that is being closed");
	while (wait(NULL) > 0)
		;
	return 0;
}

void held_sweep_last(void)
{
	autoarray held_list due = take_unwanted();
	cleanup(helper_releasep) struct helper *helper = due.count ? take_living_helper() : NULL;
	autoarray struct message request = {}, reply = {};

	message_add_array(&request, &due);
	if (helper)
		helper_run(&helper, 0, close_in_parallel_job, message_cursor(&request), &reply);
}
