#include "base/atomic_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/random.h"
#include "base/text.h"

static struct atomic_file name_temporary(int folder_fd)
{
	struct atomic_file file = {.folder_fd = folder_fd};

	snprintf(file.name, sizeof(file.name), TEMPORARY_PREFIX "%016" PRIx64, random_bits());
	return file;
}

static int rename_temporary(const struct atomic_file *file, const char *name, bool replace)
{
	int folder_fd = file->folder_fd;

	if (renameat2(folder_fd, file->name, folder_fd, name, replace ? 0 : RENAME_NOREPLACE) == 0)
		return 0;
	/* NFS doesn't know the flag. */
	if (errno == EINVAL && !replace && linkat(folder_fd, file->name, folder_fd, name, 0) == 0)
		return 0;
	return -errno;
}

int atomic_file_open(int folder_fd, struct atomic_file *ret)
{
	struct atomic_file file = name_temporary(folder_fd);
	int fd = openat(folder_fd, file.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	flock(fd, LOCK_EX); /* which tells it from a leftover */
	file.stream = fdopen(fd, "w");
	if (!file.stream)
		out_of_memory();
	*ret = file;
	return 0;
}

int atomic_file_commit(const struct atomic_file *file, const char *name, enum file_flags flags)
{
	int fd = fileno(file->stream);

	if (fflush(file->stream) != 0 || ferror(file->stream) ||
	    ((flags & FILE_PUBLIC) && fchmod(fd, 0644) < 0) || fdatasync(fd) < 0)
		return -errno ?: -EIO;
	return rename_temporary(file, name, flags & FILE_REPLACE);
}

void atomic_file_close(struct atomic_file *file)
{
	if (!file->stream)
		return;
	fclose(TAKE_PTR(file->stream));
	unlinkat(file->folder_fd, file->name, 0);
}

int file_open_folder(const char *path)
{
	autofree char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int file_check_folder(int folder_fd)
{
	cleanup(atomic_file_close) struct atomic_file file = {};
	int r = atomic_file_open(folder_fd, &file);

	return r == 0 && write(fileno(file.stream), "", 1) < 0 ? -errno : r;
}

int file_write_bytes(int folder_fd, const char *name, struct bytes bytes, enum file_flags flags)
{
	cleanup(atomic_file_close) struct atomic_file file = {};
	int r = atomic_file_open(folder_fd, &file);

	if (r < 0)
		return r;
	fwrite(bytes.data, 1, bytes.size, file.stream);
	return atomic_file_commit(&file, name, flags);
}

int file_link(int folder_fd, const char *name, const char *target)
{
	struct atomic_file link = name_temporary(folder_fd);
	int r = symlinkat(target, folder_fd, link.name) < 0 ? -errno
							    : rename_temporary(&link, name, true);

	if (r < 0)
		unlinkat(folder_fd, link.name, 0);
	return r;
}

static bool is_being_written(int folder_fd, const char *name)
{
	autoclose int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

void file_clear_leftovers(int folder_fd)
{
	cleanup(closedirp) DIR *listing =
		fdopendir(openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));

	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (text_after(entry->d_name, TEMPORARY_PREFIX) &&
		    !is_being_written(folder_fd, entry->d_name))
			unlinkat(folder_fd, entry->d_name, 0);
}
